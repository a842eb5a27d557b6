// Package formats turns a stream of recorded agent activity into runs. A
// scanner cuts the stream into JSON records, the first record's keys choose
// the format, and that format's reader does the rest.
package formats

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/statecore/event"
)

// A format is one way of recording runs.
type format struct {
	name      string
	keys      []string // every record has these, and no earlier format's has them all
	newReader func(emit func(event.Run) error) reader
}

// A reader turns one stream's records into runs.
type reader interface {
	add(record) error
	finish() error
}

var known = []format{
	{"native events", []string{"op"}, newNative},
	{"tau-bench", []string{"task_id", "traj"}, runPerRecord(tauRun)},
	{"tau2-bench", []string{"task_id", "messages"}, runPerRecord(tau2Run)},
	{"AgentDojo", []string{"user_task_id", "messages"}, runPerRecord(dojoRun)},
}

// ErrUnknown reports a stream in none of the formats.
var ErrUnknown = errors.New("not a known trace format")

var errEmpty = errors.New("empty: there are no events or runs in it")

// limits are in bytes, after decompression.
type limits struct {
	record int
	stream int64
}

var standard = limits{record: 64 << 20, stream: 1 << 30}

// Decode passes each run in r to emit, and stops at the first error from
// either. The run of native events that name no run has no name.
func Decode(r io.Reader, emit func(event.Run) error) error { return decode(r, standard, emit) }

func decode(r io.Reader, within limits, emit func(event.Run) error) error {
	text, err := openText(r, within.stream)
	if err != nil {
		return err
	}
	var chosen reader
	s := newScanner(text, within.record)
	err = s.scan(func(rec record) error {
		if chosen == nil {
			f, err := detect(rec)
			if err != nil {
				return err
			}
			chosen = f.newReader(emit)
		}
		return chosen.add(rec)
	})
	switch {
	case chosen == nil && errors.Is(err, errNotRecord):
		return fmt.Errorf("%w: %w", err, unknown())
	case err != nil:
		return err
	case chosen == nil:
		return errEmpty
	}
	return chosen.finish()
}

func detect(rec record) (format, error) {
	var members map[string]json.RawMessage
	if err := json.Unmarshal(rec.data, &members); err != nil {
		return format{}, err
	}
	has := map[string]bool{}
	for key := range members {
		has[keyword(key)] = true
	}
	for _, f := range known {
		if !slices.ContainsFunc(f.keys, func(key string) bool { return !has[key] }) {
			return f, nil
		}
	}
	return format{}, unknown()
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
