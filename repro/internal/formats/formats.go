// Package formats turns a stream of recorded agent activity into runs. A
// scanner cuts the stream into JSON records, the keys of the first telling one
// choose the format, and that format's reader does the rest.
package formats

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
)

// A format is one way of recording runs.
type format struct {
	name      string
	keys      []string // a record that has these, and all of no earlier format's, is in this one
	newReader func(emit func(event.Run) error) reader
	tolerance
}

// A tolerance is what may be skipped in a format. Files that other programs
// append to are read while they grow, and gain kinds of record with each release.
type tolerance int

const (
	strict   tolerance = iota
	growing            // unknown records, and a last one that is half written
	anyLines           // the same, and damaged lines anywhere
)

// A reader turns one stream's records into runs.
type reader interface {
	add(record) error
	finish() error
}

var known = []format{
	{"native events", []string{"op"}, newNative, strict},
	{"tau-bench", []string{"task_id", "traj"}, runPerRecord(tauRun), strict},
	{"tau2-bench", []string{"task_id", "messages"}, runPerRecord(tau2Run), strict},
	{"AgentDojo", []string{"user_task_id", "messages"}, runPerRecord(dojoRun), strict},
	{"State OS bundles", []string{"schemaversion", "format", "run"}, runPerRecord(bundleRun), strict},
	{"mini-swe-agent", []string{"trajectory_format", "messages"}, runPerRecord(miniRun), strict},
	{"conversations", []string{"messages"}, newConversations, growing},
	{"message lists", []string{"role"}, newMessageList, growing},
	{"Responses items", []string{"type", "call_id"}, newMessageList, growing},
	{"Claude Code", []string{"type", "message"}, newClaudeCode, anyLines},
	{"Codex", []string{"type", "payload"}, newCodex, anyLines},
	{"OTLP", []string{"resourcespans"}, newSpans, growing},
	{"span lists", []string{"spans"}, newSpans, growing},
	{"spans", []string{"attributes", "name"}, newSpans, growing},
}

// ErrUnknown reports a stream in none of the formats, or one with nothing that an agent did.
var ErrUnknown = errors.New("not a known trace format")

// JustBegun is the error for a stream that ends within a record, before any has told its format.
type JustBegun struct{ error }

func (e JustBegun) Unwrap() error { return e.error }

var errEmpty = errors.New("empty: there are no events or runs in it")

// noRuns is the error for a stream in the format that it names.
type noRuns string

func (f noRuns) Error() string { return "read as " + string(f) + ", it holds no call or message" }
func (noRuns) Unwrap() error   { return ErrUnknown }

// strangers is a reader's answer when it has left out so many things that it does not know.
type strangers int

func (n strangers) Error() string { return fmt.Sprint(int(n), " of an unknown kind") }

const errStrange strangers = 1

// Skipped counts what was passed over in a stream.
type Skipped struct{ Unknown, Damaged int }

type limits struct {
	// These are in bytes, after decompression.
	record int
	stream int64
	// A stream of tiny records or values would take many times its size in memory.
	records, values int
}

var standard = limits{record: 64 << 20, stream: 1 << 30, records: 2_000_000, values: 32_000_000}

// spend takes a record from what a stream may still have.
func (left *limits) spend(rec record) error {
	left.records--
	left.values -= jsonv.CountValues(rec.data)
	if left.records < 0 || left.values < 0 {
		return fmt.Errorf("the content is past the limit of %d records or %d values; split the file", standard.records, standard.values)
	}
	return jsonv.CheckValues(rec.data)
}

// maxPreamble is how many records of bookkeeping may come before one that tells the format.
const maxPreamble = 1000

// Decode passes each run in r to emit, and stops at the first error from
// either. A run that the stream gives no name has none.
func Decode(r io.Reader, emit func(event.Run) error) (Skipped, error) {
	return decode(r, standard, emit)
}

type decoder struct {
	emit     func(event.Run) error
	preamble []record
	format   format
	reader   reader // nil until the format is known
	runs     int
	Skipped
}

// errByLine ends a scan, so that the rest is read a line at a time.
var errByLine = errors.New("read on by line")

func decode(r io.Reader, within limits, emit func(event.Run) error) (Skipped, error) {
	text, err := openText(r, within.stream)
	if err != nil {
		return Skipped{}, err
	}
	d, s := &decoder{emit: emit}, newScanner(text, within.record)
	add := func(rec record) error {
		if err := within.spend(rec); err != nil {
			return err
		}
		return d.add(rec)
	}
	err = s.scan(func(rec record) error {
		err := add(rec)
		if err == nil && d.format.tolerance == anyLines && rec.number == 0 && rec.line == s.line {
			return errByLine
		}
		return err
	})
	if errors.Is(err, errByLine) {
		d.Damaged, err = s.lines(add)
	} else if d.format.tolerance != strict && s.endedHalfWritten(err) {
		d.Damaged, err = 1, nil
	} else if d.reader == nil && s.endedHalfWritten(err) {
		err = JustBegun{err}
	}
	return d.Skipped, d.finish(err)
}

func (d *decoder) add(rec record) error {
	if d.reader == nil {
		if chosen, err := d.choose(rec); !chosen {
			return err
		}
	}
	err := d.reader.add(rec)
	if n, ok := errors.AsType[strangers](err); ok {
		d.Unknown += int(n)
		return nil
	}
	return err
}

// choose picks the reader if rec tells the format, and gives it what came before.
func (d *decoder) choose(rec record) (chosen bool, _ error) {
	var members map[string]json.RawMessage
	if err := json.Unmarshal(rec.data, &members); err != nil {
		return false, err
	}
	has := map[string]bool{}
	for key := range members {
		has[keyword(key)] = true
	}
	i := slices.IndexFunc(known, func(f format) bool {
		return !slices.ContainsFunc(f.keys, func(key string) bool { return !has[key] })
	})
	switch {
	case i < 0 && has["type"] && len(d.preamble) < maxPreamble:
		d.preamble = append(d.preamble, rec)
		return false, nil
	case i < 0, len(d.preamble) > 0 && known[i].tolerance == strict:
		return false, unknown()
	}
	d.format, d.reader = known[i], known[i].newReader(func(run event.Run) error {
		d.runs++
		return d.emit(run)
	})
	for _, earlier := range d.preamble {
		if err := d.add(earlier); err != nil {
			return false, err
		}
	}
	return true, nil
}

func (d *decoder) finish(scanErr error) error {
	switch {
	case d.reader == nil && errors.Is(scanErr, errNotRecord):
		return fmt.Errorf("%w: %w", scanErr, unknown())
	case scanErr != nil:
		return scanErr
	case d.reader == nil && len(d.preamble) > 0:
		return unknown()
	case d.reader == nil:
		return errEmpty
	}
	err := d.reader.finish()
	if err == nil && d.runs == 0 {
		return noRuns(d.format.name)
	}
	return err
}

func unknown() error {
	var tried []string
	for _, f := range known {
		tried = append(tried, fmt.Sprintf(`%s ("%s")`, f.name, strings.Join(f.keys, `", "`)))
	}
	return fmt.Errorf("%w; tried JSON objects with the keys of %s", ErrUnknown, strings.Join(tried, ", "))
}

// runPerRecord makes the reader of a format in which each record is a whole run.
func runPerRecord(convert func(record) (event.Run, error)) func(func(event.Run) error) reader {
	return func(emit func(event.Run) error) reader { return wholeRuns{convert, emit} }
}

type wholeRuns struct {
	convert func(record) (event.Run, error)
	emit    func(event.Run) error
}

func (w wholeRuns) add(rec record) error {
	run, err := w.convert(rec)
	if err != nil {
		return err
	}
	return w.emit(run)
}

func (wholeRuns) finish() error { return nil }
