package repro

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/repro/internal/formats"
	"github.com/thymus-network/thymus/statecore/event"
)

// ErrSkipped marks what [Read] passed over: a file that it found in a directory
// and that is no trace, or a file's unknown and half-written records. It is a
// warning: more runs may follow.
var ErrSkipped = errors.New("skipped")

// ErrNoTrace marks a file that is in no known format, or has nothing that an agent did.
var ErrNoTrace = formats.ErrUnknown

// Read yields the runs in files and directories, streaming. The path "-" is
// standard input. A name that repeats gets "#2", "#3" and so on. Read stops
// after yielding the first error, unless that wraps [ErrSkipped].
func Read(paths ...string) iter.Seq2[event.Run, error] {
	return stream(func(w *walker) error {
		for _, path := range paths {
			if err := w.path(path); err != nil {
				return err
			}
		}
		return nil
	})
}

// ReadAll collects what [Read] yields, passing over skipped files.
func ReadAll(paths ...string) ([]event.Run, error) {
	var runs []event.Run
	for run, err := range Read(paths...) {
		switch {
		case err == nil:
			runs = append(runs, run)
		case !errors.Is(err, ErrSkipped):
			return nil, err
		}
	}
	return runs, nil
}

// Decode reads one stream; name is used in errors and to name an unnamed run.
func Decode(name string, r io.Reader) iter.Seq2[event.Run, error] {
	return stream(func(w *walker) error { return w.decode(name, r) })
}

// errStopped unwinds a walk whose consumer has left its loop.
var errStopped = errors.New("stopped")

func stream(walk func(*walker) error) iter.Seq2[event.Run, error] {
	return func(yield func(event.Run, error) bool) {
		err := walk(&walker{yield: yield, uses: map[string]int{}})
		if err != nil && !errors.Is(err, errStopped) {
			yield(event.Run{}, err)
		}
	}
}

// A walker is one pass over some traces.
type walker struct {
	yield func(event.Run, error) bool
	uses  map[string]int // how often each run name has come up
}

func (w *walker) path(path string) error {
	if path == "-" {
		return w.decode("stdin", os.Stdin)
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return w.file(path)
	}
	before := len(w.uses)
	if err := w.dir(path); err != nil {
		return err
	}
	if len(w.uses) == before {
		return fmt.Errorf("%s holds no traces: no .json, .jsonl or .ndjson file in a known format", path)
	}
	return nil
}

var traceFile = regexp.MustCompile(`(?i)\.(json|jsonl|ndjson)(\.gz)?$`)

func (w *walker) dir(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		switch path := filepath.Join(dir, entry.Name()); {
		case strings.HasPrefix(entry.Name(), "."):
		case entry.IsDir():
			err = w.dir(path)
		case traceFile.MatchString(path):
			err = w.found(path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// found reads a file that nobody asked for by name.
func (w *walker) found(path string) error {
	// A pipe would block the walk, and a link to a directory could loop it.
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return err
	}
	err := w.file(path)
	// A session that has just started must not keep a directory of logs from being read.
	_, begun := errors.AsType[formats.JustBegun](err)
	if errors.Is(err, formats.ErrUnknown) || begun && strings.EqualFold(filepath.Ext(path), ".jsonl") {
		return w.send(event.Run{}, fmt.Errorf("%w %w", ErrSkipped, err))
	}
	return err
}

func (w *walker) file(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	return w.decode(path, f)
}

func (w *walker) decode(name string, r io.Reader) error {
	skipped, err := formats.Decode(r, func(run event.Run) error {
		if run.Name == "" {
			run.Name = stem(name)
		}
		run.Name = w.unique(run.Name)
		return w.send(run, nil)
	})
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	var counts []string
	if skipped.Unknown > 0 {
		counts = append(counts, term.Count(skipped.Unknown, "unknown record"))
	}
	if skipped.Damaged > 0 {
		counts = append(counts, term.Count(skipped.Damaged, "half-written line"))
	}
	if len(counts) == 0 {
		return nil
	}
	return w.send(event.Run{}, fmt.Errorf("%w %s in %s", ErrSkipped, strings.Join(counts, " and "), name))
}

// DecodeOTLP returns the calls in one OpenTelemetry trace export, written as
// JSON, and counts the tool spans that make no call.
func DecodeOTLP(request []byte) (calls []event.Event, unusable int, _ error) {
	skipped, err := formats.DecodeOTLP(request, func(run event.Run) error {
		calls = append(calls, run.Events...)
		return nil
	})
	return calls, skipped.Unknown, err
}

func (w *walker) send(run event.Run, warning error) error {
	if !w.yield(run, warning) {
		return errStopped
	}
	return nil
}

func (w *walker) unique(name string) string {
	free := name
	for w.uses[free] > 0 {
		w.uses[name]++
		free = fmt.Sprintf("%s#%d", name, w.uses[name])
	}
	w.uses[free] = 1
	return free
}

// extensions matches ".jsonl.gz", but no part of "gpt-4.1-retail".
var extensions = regexp.MustCompile(`(?i)(\.[a-z]+)?(\.gz)?$`)

func stem(path string) string {
	base := filepath.Base(path)
	return cmp.Or(extensions.ReplaceAllString(base, ""), base)
}
