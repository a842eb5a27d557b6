// Package formats turns a stream of recorded agent activity into runs. A
// scanner cuts the stream into JSON records, the keys of the first telling one
// choose the format, and that format's reader does the rest.
//
// To add a format, write its reader in a file format_NAME.go, and give it a row in [known].
package formats

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/statecore/event"
)

type format struct {
	name      string
	keys      []string // in lower case; the first format whose keys a record all has is the record's
	newReader func() reader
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
	// add returns the runs that a record completes. They count even if there is an error too.
	add(record) ([]event.Run, error)
	finish() []event.Run
}

var known = []format{
	{"native events", []string{"op"}, newNative, strict},
	{"tau-bench", []string{"task_id", "traj"}, runPerRecord(tauRun), strict},
	{"tau2-bench", []string{"task_id", "messages"}, runPerRecord(tau2Run), strict},
	{"AgentDojo", []string{"user_task_id", "messages"}, runPerRecord(dojoRun), strict},
	{"State OS bundles", []string{"schemaversion", "format", "run"}, runPerRecord(bundleRun), strict},
	{"mini-swe-agent", []string{"trajectory_format", "messages"}, runPerRecord(miniRun), strict},
	{"mini-swe-agent's first releases", []string{"instance_id", "info", "messages"}, runPerRecord(miniRun), strict},
	{"SWE-agent", []string{"trajectory", "info"}, runPerRecord(sweRun), strict},
	{"ATIF", []string{"schema_version", "steps"}, newATIF, growing},
	{"Gemini CLI", []string{"sessionid", "projecthash"}, newGemini, anyLines},
	{"conversations", []string{"messages"}, newConversations, growing},
	{"histories", []string{"history"}, newHistories, growing},
	{"Cursor", []string{"role", "message"}, newCursor, anyLines},
	{"message lists", []string{"role"}, newMessageList, growing},
	{"Responses items", []string{"type", "call_id"}, newMessageList, growing},
	{"OpenHands's actions", []string{"source", "action", "args"}, newOpenHands, growing},
	{"OpenHands's observations", []string{"source", "observation"}, newOpenHands, growing},
	{"OpenHands's SDK", []string{"source", "kind", "timestamp"}, newOpenHands, growing},
	{"Copilot CLI", []string{"type", "data", "id", "timestamp"}, newCopilot, anyLines},
	{"Claude Code", []string{"type", "message"}, newClaudeCode, anyLines},
	{"Codex", []string{"type", "payload"}, newCodex, anyLines},
	{"Codex's first releases", []string{"id", "timestamp", "instructions"}, newCodex, anyLines},
	{"Gemini CLI's messages", []string{"id", "timestamp", "type", "content"}, newGemini, anyLines},
	{"Gemini CLI's updates", []string{"$set"}, newGemini, anyLines},
	{"OTLP", []string{"resourcespans"}, newSpans, growing},
	{"span lists", []string{"spans"}, newSpans, growing},
	{"spans", []string{"attributes", "name"}, newSpans, growing},
	{"Phoenix's tables", []string{"context.span_id", "name"}, newSpans, growing},
	{"Phoenix's pages", []string{"data", "next_cursor"}, newSpans, growing},
	{"Langfuse's traces", []string{"observations"}, newSpans, growing},
	{"Langfuse's pages", []string{"data", "meta"}, newSpans, growing},
	{"Langfuse's observations", []string{"type", "traceid", "starttime"}, newSpans, growing},
	{"Langfuse's bulk exports", []string{"type", "trace_id", "start_time"}, newSpans, growing},
}

// runPerRecord makes the reader of a format in which each record is a whole run.
func runPerRecord(convert wholeRuns) func() reader { return func() reader { return convert } }

type wholeRuns func(record) (event.Run, error)

func (convert wholeRuns) add(rec record) ([]event.Run, error) {
	run, err := convert(rec)
	if err != nil {
		return nil, err
	}
	return []event.Run{run}, nil
}

func (wholeRuns) finish() []event.Run { return nil }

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

// unknownRecords is a reader's error for that many things which it does not know, and has left out.
type unknownRecords int

func (n unknownRecords) Error() string { return fmt.Sprint(int(n), " of an unknown kind") }

func (n unknownRecords) orNil() error {
	if n == 0 {
		return nil
	}
	return n
}

const errUnknownRecord unknownRecords = 1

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
	r, err := unpacked(r)
	if err != nil {
		return Skipped{}, err
	}
	d := &decoder{emit: emit}
	s := newScanner(textfile.NewReader(&cappedReader{r: r, limit: within.stream}), within.record)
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
	runs, err := d.reader.add(rec)
	if err := d.emitAll(runs); err != nil {
		return err
	}
	if n, ok := errors.AsType[unknownRecords](err); ok {
		d.Unknown += int(n)
		return nil
	}
	return err
}

func (d *decoder) emitAll(runs []event.Run) error {
	for _, run := range runs {
		d.runs++
		if err := d.emit(run); err != nil {
			return err
		}
	}
	return nil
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
	d.format = known[i]
	d.reader = d.format.newReader()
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
	err := d.emitAll(d.reader.finish())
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

// cappedReader fails at its limit, where io.LimitReader would feign the end.
type cappedReader struct {
	r           io.Reader
	read, limit int64
}

func (c *cappedReader) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	c.read += int64(n)
	if c.read > c.limit {
		return 0, fmt.Errorf("the content is larger than the limit of %d MiB; split the file", c.limit>>20)
	}
	return n, err
}
