package shell

import (
	"fmt"
	"io"
	"runtime"
	"sort"
)

// Exceeding one of these is an error.
const (
	maxScript    = 4 << 20 // the size of an event
	maxDepth     = 100
	maxCommands  = 10_000
	maxExpansion = 32 << 20 // bytes made on the way, which bounds time and memory
)

// Beyond these the script is only understood less well.
const (
	maxBraceWords = 256 // a larger brace expansion stays as written
	maxUnrolled   = 8   // a longer for loop has an unknown variable
	maxRecoveries = 8   // syntax errors read past
)

var (
	errTooLong  = fmt.Errorf("shell script is longer than %d MiB", maxScript>>20)
	errTooDeep  = fmt.Errorf("shell script is nested more than %d levels deep", maxDepth)
	errTooMany  = fmt.Errorf("shell script has more than %d commands", maxCommands)
	errTooLarge = fmt.Errorf("shell script expands to more than %d MiB", maxExpansion>>20)
)

// A budget keeps the first limit that was exceeded. From then on every request
// is refused, so the walk unwinds without passing errors around.
type budget struct {
	depth, spent int
	err          error
}

func (b *budget) fail(err error) {
	if b.err == nil {
		b.err = err
	}
}

// spend pays for texts, and reports whether the walk may go on.
func (b *budget) spend(texts ...string) bool {
	const stringHeader = 16
	for _, text := range texts {
		b.spent += stringHeader + len(text)
	}
	if b.spent > maxExpansion {
		b.fail(errTooLarge)
	}
	return b.err == nil
}

// descend reports whether the walk may go a level deeper. If so, the caller
// must ascend again.
func (b *budget) descend() bool {
	if b.depth == maxDepth {
		b.fail(errTooDeep)
	}
	if b.err != nil {
		return false
	}
	b.depth++
	return true
}

func (b *budget) ascend() { b.depth-- }

// A shallowReader stops feeding the parser once it has recursed too far. The
// parser has no limit of its own, and counting brackets beforehand would take a
// second parser to tell code from quoted text. It reads a kilobyte at a time,
// which bounds the overshoot.
type shallowReader struct {
	io.Reader
	ceiling int // in stack frames
}

func newShallowReader(r io.Reader) shallowReader {
	const allowance = 40 * maxDepth // no construct takes 40 frames a level
	bound := 64
	for stackDeeperThan(bound) {
		bound *= 2
	}
	here := sort.Search(bound, func(n int) bool { return !stackDeeperThan(n) })
	return shallowReader{r, here + allowance}
}

func (r shallowReader) Read(p []byte) (int, error) {
	if stackDeeperThan(r.ceiling) {
		return 0, errTooDeep
	}
	return r.Reader.Read(p)
}

func stackDeeperThan(frames int) bool {
	var pc [1]uintptr
	return runtime.Callers(frames, pc[:]) > 0
}
