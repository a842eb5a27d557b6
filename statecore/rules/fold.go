package rules

import (
	"encoding/binary"
	"slices"
	"unique"
)

// Fold is for a run that rests. It writes the steps and the indexes as differences from one number
// to the next, in a fifth of their size. Nothing is lost: each unfolds when it is next used.
func (o *Outline) Fold() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, index := range o.indexes {
		index.fold()
	}
	holdsEvent := func(s step) bool { return s.held != nil }
	if len(o.steps) > 0 && !slices.ContainsFunc(o.steps, holdsEvent) {
		o.folded, o.steps = foldSteps(o.steps), nil
	}
}

// lockSteps takes the lock for work on them.
func (o *Outline) lockSteps() {
	o.mu.Lock()
	if o.folded.count > 0 {
		o.steps, o.folded = o.folded.unfold(), foldedSteps{}
	}
}

type foldedSteps struct {
	count int
	kinds []unique.Handle[kind]
	data  tape
}

// A step's first number has these bits, and above them its place among the kinds.
const (
	hasOutcome = 1 << iota
	hasFailed
	perKind
)

func foldSteps(steps []step) foldedSteps {
	var kinds []unique.Handle[kind]
	heads, data := map[unique.Handle[kind]]int64{}, make(tape, 0, 8*len(steps))
	var last int64
	for _, s := range steps {
		head, known := heads[s.kind]
		if !known {
			head = int64(perKind * len(kinds))
			heads[s.kind], kinds = head, append(kinds, s.kind)
		}
		if s.outcome != 0 {
			head |= hasOutcome
		}
		if s.failed {
			head |= hasFailed
		}
		data.put(head)
		data.put(s.seq - last)
		if s.outcome != 0 {
			data.put(s.outcome - s.seq)
		}
		data = binary.LittleEndian.AppendUint16(data, s.idHash)
		last = s.seq
	}
	return foldedSteps{len(steps), kinds, slices.Clone(data)}
}

func (f foldedSteps) unfold() []step {
	const spare = 8 // so that the next event does not have them copied
	steps := make([]step, f.count, f.count+spare)
	var last int64
	for i := range steps {
		s, head := &steps[i], f.data.take()
		s.kind, s.failed = f.kinds[head/perKind], head&hasFailed != 0
		s.seq = last + f.data.take()
		if head&hasOutcome != 0 {
			s.outcome = s.seq + f.data.take()
		}
		s.idHash = binary.LittleEndian.Uint16(f.data.takeBytes(2))
		last = s.seq
	}
	return steps
}

func (index *callIndex) fold() {
	if len(index.calls) == 0 {
		return
	}
	var data tape
	for key, positions := range index.calls {
		data.put(int64(len(key)))
		data = append(data, key...)
		data.put(int64(len(positions)))
		var last int32
		for _, position := range positions {
			data.put(int64(position - last))
			last = position
		}
	}
	index.folded, index.calls = slices.Clone(data), nil
}

func (index *callIndex) unfold() {
	if index.calls != nil {
		return
	}
	index.calls = map[string][]int32{}
	for data := index.folded; len(data) > 0; {
		key := string(data.takeBytes(data.take()))
		positions := make([]int32, data.take())
		var last int32
		for i := range positions {
			last += int32(data.take())
			positions[i] = last
		}
		index.calls[key] = positions
	}
	index.folded = nil
}

// A tape is written at its end, and read from its start. A small number takes one byte.
type tape []byte

func (t *tape) put(number int64) { *t = binary.AppendUvarint(*t, uint64(number)) }

func (t *tape) take() int64 {
	number, size := binary.Uvarint(*t)
	*t = (*t)[size:]
	return int64(number)
}

func (t *tape) takeBytes(count int64) []byte {
	taken := (*t)[:count]
	*t = (*t)[count:]
	return taken
}
