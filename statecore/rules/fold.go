package rules

import (
	"encoding/binary"
	"slices"
	"unique"
)

// A folded outline has its steps and lists of calls as differences from one to the next, in a fifth of their size.
type folded struct {
	kinds []unique.Handle[kind]
	steps int
	lists []foldedList
	data  []byte
}

type foldedList struct {
	of    *callIndex
	calls int
}

// A step's first number has these bits, and above them its place among the kinds.
const (
	hasOutcome = 1 << iota
	hasFailed
	perKind
)

// Fold is for a run that rests, and returns about how many bytes that frees.
// Nothing is lost: the outline unfolds when it is next used.
func (o *Outline) Fold() (freed int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	holdsEvent := func(s step) bool { return s.held != nil }
	if len(o.steps) == 0 || slices.ContainsFunc(o.steps, holdsEvent) {
		return 0
	}
	f := new(folded)
	f.addSteps(o.steps)
	freed, o.steps = perStep*cap(o.steps), nil
	for _, index := range o.indexes {
		if positions := index.calls[everyKey]; len(positions) > 0 {
			f.addList(index, positions)
			freed += perFiling * len(positions)
			index.calls[everyKey] = nil
		}
	}
	f.data = slices.Clone(f.data) // without the room that it grew by
	o.folded = f
	return freed - len(f.data)
}

func (f *folded) addSteps(steps []step) {
	f.steps, f.data = len(steps), make([]byte, 0, 10*len(steps))
	places := map[unique.Handle[kind]]int{}
	var last int64
	for _, s := range steps {
		head, known := places[s.kind]
		if !known {
			head = perKind * len(f.kinds)
			places[s.kind] = head
			f.kinds = append(f.kinds, s.kind)
		}
		if s.outcome != 0 {
			head |= hasOutcome
		}
		if s.failed {
			head |= hasFailed
		}
		f.data = binary.AppendVarint(f.data, int64(head))
		f.data = binary.AppendVarint(f.data, s.seq-last)
		if s.outcome != 0 {
			f.data = binary.AppendVarint(f.data, s.outcome-s.seq)
		}
		f.data = binary.LittleEndian.AppendUint16(f.data, s.idHash)
		last = s.seq
	}
}

func (f *folded) addList(of *callIndex, positions []int32) {
	f.lists = append(f.lists, foldedList{of, len(positions)})
	var last int32
	for _, position := range positions {
		f.data = binary.AppendVarint(f.data, int64(position-last))
		last = position
	}
}

// lockUnfolded takes the lock for work on the steps or the indexes.
func (o *Outline) lockUnfolded() {
	o.mu.Lock()
	if o.folded == nil {
		return
	}
	o.steps = o.folded.takeSteps()
	for _, list := range o.folded.lists {
		list.of.calls[everyKey] = o.folded.takeList(list.calls)
	}
	o.folded = nil
}

// spare is the room that an unfolded list has for more, so that its next event does not copy it.
const spare = 8

func (f *folded) takeSteps() []step {
	steps := make([]step, f.steps, f.steps+spare)
	var last int64
	for i := range steps {
		s, head := &steps[i], f.takeNumber()
		s.kind, s.failed = f.kinds[head/perKind], head&hasFailed != 0
		s.seq = last + f.takeNumber()
		if head&hasOutcome != 0 {
			s.outcome = s.seq + f.takeNumber()
		}
		s.idHash = binary.LittleEndian.Uint16(f.data)
		f.data, last = f.data[2:], s.seq
	}
	return steps
}

func (f *folded) takeList(calls int) []int32 {
	positions := make([]int32, calls, calls+spare)
	var last int32
	for i := range positions {
		last += int32(f.takeNumber())
		positions[i] = last
	}
	return positions
}

func (f *folded) takeNumber() int64 {
	number, size := binary.Varint(f.data)
	f.data = f.data[size:]
	return number
}
