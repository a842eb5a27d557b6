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
		err := walk(&walker{yield: yield, uses: map[string]int{}, subagents: map[string]bool{}})
		if err != nil && !errors.Is(err, errStopped) {
			yield(event.Run{}, err)
		}
	}
}

type walker struct {
	yield func(event.Run, error) bool
	uses  map[string]int // how often each run name has come up
	// subagents holds the subagents' logs that have been read, by absolute path.
	subagents map[string]bool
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
	if len(w.uses) == before && len(w.subagents) == 0 {
		return fmt.Errorf("%s holds no traces: no .json, .jsonl, .ndjson or .traj file in a known format", path)
	}
	return nil
}

var traceFile = regexp.MustCompile(`(?i)\.(json|jsonl|ndjson|traj)(\.gz|\.zst)?$`)

func (w *walker) dir(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	if paths := eventFiles(dir, entries); paths != nil {
		return w.eventFolder(dir, paths)
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		switch {
		case strings.HasPrefix(entry.Name(), "."), isCompanion(path):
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
		return w.skip(err)
	}
	return err
}

// skip warns of a file that was passed over. The list of all formats would drown the rest.
func (w *walker) skip(why error) error {
	reason, _, _ := strings.Cut(why.Error(), "; tried ")
	return w.send(event.Run{}, fmt.Errorf("%w %w", ErrSkipped, shortened{why, reason}))
}

// A shortened error has fewer words than the one that it wraps.
type shortened struct {
	cause error
	text  string
}

func (s shortened) Error() string { return s.text }
func (s shortened) Unwrap() error { return s.cause }

func (w *walker) file(path string) error {
	if whole, err := filepath.Abs(path); err == nil && subagentLog.MatchString(filepath.Base(path)) {
		if w.subagents[whole] {
			return nil
		}
		w.subagents[whole] = true
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	return w.decodeEach(path, f, func(run event.Run) error {
		if !run.Transcript {
			return w.run(path, run)
		}
		if own := ownLog(path, run); own != "" {
			return w.found(own)
		}
		placeGemini(path, &run)
		return w.run(path, run)
	})
}

func (w *walker) decode(name string, r io.Reader) error {
	return w.decodeEach(name, r, func(run event.Run) error { return w.run(name, run) })
}

// run yields a run from the named stream.
func (w *walker) run(stream string, run event.Run) error {
	run.Name = w.unique(cmp.Or(run.Name, stem(stream)))
	return w.send(run, nil)
}

func (w *walker) decodeEach(name string, r io.Reader, visit func(event.Run) error) error {
	skipped, err := formats.Decode(r, visit)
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
var extensions = regexp.MustCompile(`(?i)(\.[a-z]+)?(\.gz|\.zst)?$`)

func stem(path string) string {
	base := filepath.Base(path)
	return cmp.Or(extensions.ReplaceAllString(base, ""), base)
}

// A Count says how much has been read. A log can be in a known format and still
// hide its calls, and rules that find nothing in it have then not been tried.
type Count struct {
	Runs  int `json:"runs"`
	Calls int `json:"calls"`
	// Writes counts puts and deletes.
	Writes int `json:"writes"`
	// Idle counts the runs with neither a call nor a write.
	Idle int `json:"idle_runs"`
	// Unread counts the places where a log shows that a tool was called, but not how.
	Unread int `json:"unread_calls,omitempty"`
}

func (c *Count) Add(runs ...event.Run) {
	for _, run := range runs {
		before := c.Calls + c.Writes
		for _, e := range run.Events {
			switch e.Op {
			case event.Call:
				c.Calls++
			case event.Put, event.Delete:
				c.Writes++
			}
		}
		c.Runs++
		c.Unread += run.Unread
		if c.Calls+c.Writes == before {
			c.Idle++
		}
	}
}

// Empty reports whether nothing that an agent did has been read.
func (c Count) Empty() bool { return c.Calls+c.Writes == 0 }

// Caveat says that some calls could not be read, or else nothing.
func (c Count) Caveat() string {
	if c.Unread == 0 {
		return ""
	}
	return "The logs hide at least " + term.Count(c.Unread, "call") + ", as when a script computes a command. No rule was tried on those."
}

// Summary gives the count in words, such as "40 calls in 12 runs".
func (c Count) Summary() string {
	summary := term.Count(c.Calls, "call")
	if c.Writes > 0 {
		summary += " and " + term.Count(c.Writes, "write")
	}
	summary += " in " + term.Count(c.Runs, "run")
	if c.Idle > 0 && !c.Empty() {
		summary += ", of which " + term.Count(c.Idle, "run") + " had none"
	}
	return summary
}
