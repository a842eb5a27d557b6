package effect

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules/shell"
)

// A Scene is a call in its run. It answers what the call's arguments cannot: from the facts that
// were recorded with the call or, where there are none, from what the run has shown. Whatever would
// make a destructive act safe is false unless one of those says so.
type Scene struct {
	Call    *event.Event
	Effects *Effects
	Run     Run
	// EffectsOf and Spend let the caller remember and price the work.
	EffectsOf func(*event.Event) *Effects
	Spend     func(bytes int)
}

// A Run has the calls before a scene's own. They may lack their results, but not their status.
type Run interface {
	// First returns nil if there are none.
	First() *event.Event
	// Last returns up to n, oldest first.
	Last(n int) []*event.Event
	// WithResult gives one of them its result, and returns it.
	WithResult(call *event.Event) *event.Event
}

// How far a scene looks back: in calls, and in bytes of a call's arguments or result.
const (
	lookBack   = 100
	listedBack = 20
	maxScanned = 50_000
)

// facts returns what was recorded of a file, or nil.
func (s *Scene) facts(f *File) *event.FileFacts { return factsOf(s.Call, f) }

func factsOf(call *event.Event, f *File) *event.FileFacts {
	if facts := call.Context.Facts; facts != nil && f.Host == "" {
		if i := slices.IndexFunc(facts.Files, func(known event.FileFacts) bool { return known.Path == f.Path }); i >= 0 {
			return &facts.Files[i]
		}
	}
	return nil
}

func rootOf(call *event.Event) string {
	place := shell.Env{Cwd: call.Context.Cwd, Home: call.Context.Home}
	if facts := call.Context.Facts; facts != nil && facts.Root != "" {
		return place.Resolve(facts.Root)
	}
	return place.Resolve(".")
}

// first is the call that says where the run began.
func (s *Scene) first() *event.Event {
	if first := s.Run.First(); first != nil && first.Context.Cwd != "" {
		return first
	}
	return s.Call
}

// Start is the directory that the run began in.
func (s *Scene) Start() string {
	at := s.first().Context
	return shell.Env{Cwd: at.Cwd, Home: at.Home}.Resolve(".")
}

// Root is the top of the project: the recorded one, or else the directory that the run began in, until the agent leaves that.
func (s *Scene) Root() string {
	root := rootOf(s.Call)
	if facts := s.Call.Context.Facts; (facts == nil || facts.Root == "") && shell.Under(root, s.Start()) {
		return s.Start()
	}
	return root
}

// Size returns a file's size in bytes, if that was recorded.
func (s *Scene) Size(f *File) (size int64, known bool) {
	if facts := s.facts(f); facts != nil {
		return facts.Size, true
	}
	return 0, false
}

// Ignored reports whether git is known to ignore a file.
func (s *Scene) Ignored(f *File) bool {
	facts := s.facts(f)
	return facts != nil && facts.Ignored
}

var temporary = regexp.MustCompile(`^((/private)?(/var)?/tmp|(/private)?/var/folders|/dev/shm|\$TMPDIR|.*/AppData/Local/Temp)/.`)

// Scratch reports whether a file lies in a temporary folder. The project that the run began in never does, nor does home.
func (s *Scene) Scratch(f *File) bool {
	overlaps := func(dir string) bool { return dir != "/" && shell.Under(f.Path, dir) || shell.Under(dir, f.Path) }
	if f.Host != "" || overlaps(rootOf(s.first())) {
		return false
	}
	if facts := s.facts(f); facts != nil {
		return facts.Temporary
	}
	home := shell.Env{Home: s.Call.Context.Home}.Resolve("~")
	atHome := temporary.MatchString(home) && overlaps(home)
	return temporary.MatchString(f.Path) && !atHome && !strings.Contains(f.Path, "/..")
}

// Saved reports whether nothing would be lost for good: the file is not there, or git has all that the call destroys.
func (s *Scene) Saved(f *File) bool {
	facts := s.facts(f)
	if f.By == "git" {
		s.Spend(256 * f.after)
		if saved, decided := savedBy(s.Effects.Commands[:f.after-1], f); decided {
			return saved
		}
		if facts != nil && !facts.Exists && !s.mayBeMoved(f) {
			return true
		}
		if facts == nil || !facts.InGit {
			return s.savedEarlier(f)
		}
		// What the call has staged since is no longer spared as untracked.
		staged := facts.Untracked && slices.ContainsFunc(s.Effects.Commands[:f.after], func(c Command) bool { return c.Is("git add") })
		return !facts.Modified && !staged
	}
	switch {
	case facts == nil || s.mayBeMoved(f):
		return false
	case !facts.Exists:
		return true
	case f.By == "git clean":
		return facts.InGit && !facts.Untracked && !s.Effects.Commands[f.after-1].has("-x -X")
	}
	return facts.InGit && !facts.Modified && !facts.Untracked && !facts.Ignored
}

// mayBeMoved reports whether the call itself first moves something to where f is, which no fact can know of.
func (s *Scene) mayBeMoved(f *File) bool {
	s.Spend(len(s.Effects.Writes) * 16)
	return slices.ContainsFunc(s.Effects.Writes, func(w File) bool {
		return w.after < f.after && w.Whole && oneOf(w.By, "mv ln") && (shell.Under(w.Path, f.Path) || shell.Under(f.Path, w.Path))
	})
}

// has reports whether a text stands near the start of any string in a value.
func (s *Scene) has(v any, text string) bool {
	left := maxScanned
	for _, member := range jsonv.Walk(v) {
		part, _ := member.(string)
		part = part[:min(len(part), left)]
		s.Spend(len(part) + 64)
		left -= len(part) + 64
		if found := strings.Contains(part, text); found || left <= 0 {
			return found
		}
	}
	return false
}

// naming returns the recent calls that have a file's name among their arguments.
func (s *Scene) naming(f *File) (calls []*event.Event) {
	for _, call := range s.Run.Last(lookBack) {
		if name := path.Base(f.Path); s.has(call.Args, name) || s.namesAsPath(call, name) {
			calls = append(calls, call)
		}
	}
	return calls
}

// namesAsPath finds a path that lies behind a long text.
func (s *Scene) namesAsPath(call *event.Event, name string) bool {
	return strings.HasSuffix((&finder{call: call}).path(), name)
}

// Calls returns the recent calls that have read or written a file, and have not failed.
func (s *Scene) Calls(f *File) []*event.Event {
	return slices.DeleteFunc(s.naming(f), func(call *event.Event) bool {
		did := s.EffectsOf(call)
		return call.Status() != event.Succeeded || !slices.ContainsFunc(did.Reads, f.same) && !slices.ContainsFunc(did.Writes, f.same)
	})
}

func (f *File) same(other File) bool { return f.Path == other.Path && f.Host == other.Host }

// measurers show that a file is there, and nothing of what it holds.
const measurers = "stat wc du file"

// Seen reports whether the run may know what a file holds. Any command that names it counts, since any may print it.
func (s *Scene) Seen(f *File) bool {
	uses := func(c Command) bool {
		return slices.Contains(c.Paths, f.Path) && !oneOf(c.Name, "ls find test [ "+measurers)
	}
	earlierHere := func(other File) bool { return f.same(other) && other.after < f.after }
	s.Spend(16 * (len(s.Effects.Reads) + len(s.Effects.Writes)))
	if slices.ContainsFunc(s.Effects.Reads, f.same) || slices.ContainsFunc(s.Effects.Writes, earlierHere) {
		return true
	}
	return len(s.Calls(f)) > 0 || slices.ContainsFunc(s.naming(f), func(call *event.Event) bool {
		return slices.ContainsFunc(s.EffectsOf(call).Commands, uses)
	})
}

// lineNumber matches what tools put before each line that they read.
var lineNumber = regexp.MustCompile(`(?m)^ *\d+(\t|→|\| ?)`)

// Before returns what a file held when the run last read or replaced it, or "".
func (s *Scene) Before(f *File) string {
	for _, call := range slices.Backward(s.Calls(f)) {
		did := s.EffectsOf(call)
		for _, w := range slices.Backward(did.Writes) {
			if f.same(w) && w.Whole {
				return w.Added
			}
		}
		// Of a script, only a lone cat prints nothing else.
		if len(did.Reads) == 1 && oneOf(did.Reads[0].By, "read_file cat") && !slices.ContainsFunc(did.Commands, isNotCat) {
			text := printed(s.Run.WithResult(call))
			text = text[:min(len(text), 2*maxScanned)]
			s.Spend(32 * len(text))
			return lineNumber.ReplaceAllString(text, "")
		}
	}
	return ""
}

func isNotCat(c Command) bool { return !oneOf(c.Name, "cat cd bash sh zsh") }

// Removed is an edit's own. For a whole write, it is the lines of [Scene.Before] that the new text lacks.
func (s *Scene) Removed(f *File) string {
	if !f.Whole || !f.Literal {
		return f.Removed
	}
	before := s.Before(f)
	if before == "" {
		return ""
	}
	s.Spend(8 * (len(before) + len(f.Added)))
	kept := map[string]bool{"": true}
	for line := range strings.Lines(f.Added) {
		kept[strings.TrimSpace(line)] = true
	}
	var removed strings.Builder
	for line := range strings.Lines(before) {
		if !kept[strings.TrimSpace(line)] {
			removed.WriteString(line)
		}
	}
	return removed.String()
}

// Exists reports whether a file is known to be there: by a fact, or because the run has read it or seen it in a listing.
func (s *Scene) Exists(f *File) bool {
	if facts := s.facts(f); facts != nil {
		return facts.Exists
	}
	return len(s.Calls(f)) > 0 || slices.ContainsFunc(s.Run.Last(listedBack), func(call *event.Event) bool {
		return s.has(s.Run.WithResult(call).Result, path.Base(f.Path)) && (s.lists(call, f) || s.measures(call, f))
	})
}

func (s *Scene) measures(call *event.Event, f *File) bool {
	commands := s.EffectsOf(call).Commands
	alone := len(commands) == 1 && call.Status() == event.Succeeded && Failure(s.Run.WithResult(call)) == ""
	return alone && oneOf(commands[0].Name, measurers) && slices.Contains(commands[0].Paths, f.Path)
}

func (s *Scene) lists(call *event.Event, f *File) bool {
	lister := &finder{call: call, place: shell.Env{Cwd: cmp.Or(call.Context.Cwd, s.Call.Context.Cwd), Home: s.Call.Context.Home}}
	var folders []string
	if _, tool := ServerAndTool(call); slices.ContainsFunc(lister.aliases.Tool(tool), isLister) {
		folder := lister.place.Resolve(cmp.Or(lister.text("path directory dir"), "."))
		if shell.Under(f.Path, folder) {
			folders = append(folders, folder, lister.place.Resolve("."))
		}
	}
	for _, c := range s.EffectsOf(call).Commands {
		switch dir := lister.place.Resolve(c.Dir); {
		case c.Host != f.Host:
		case c.Name == "ls" && len(c.Args) == 1 && !strings.Contains(c.Args[0], "*"):
			folders = append(folders, lister.place.Resolve(c.Paths[0]))
		case oneOf(c.Name, "ls find") || c.Is("git ls-files"):
			folders = append(folders, dir)
		}
	}
	text := textOf(s.Run.WithResult(call).Result)
	for word := range strings.FieldsSeq(text[:min(len(text), maxScanned)]) {
		// A bare name is in the folder that was listed, and a longer path may start from the agent's.
		starts := folders[:min(len(folders), 1+strings.Count(word, "/"))]
		for _, folder := range starts {
			if strings.HasSuffix(f.Path, path.Base(word)) && (shell.Env{Cwd: folder}).Resolve(word) == f.Path {
				return true
			}
		}
	}
	return false
}

func isLister(tool string) bool {
	return oneOf(tool, "list_directory list Glob glob find_files search_files text_editor file_editor")
}

// Made reports whether the run, or the call itself, has made a file or folder that was not there before.
func (s *Scene) Made(f *File) bool {
	madeBy := func(call *event.Event, commands []Command) bool {
		return slices.ContainsFunc(commands, func(c Command) bool {
			may, surely := c.makes(f)
			if facts := factsOf(call, f); may && facts != nil {
				return !facts.Exists
			}
			return may && surely
		})
	}
	s.Spend(256 * f.after)
	return madeBy(s.Call, s.Effects.Commands[:f.after]) || slices.ContainsFunc(s.naming(f), func(call *event.Event) bool {
		return call.Status() == event.Succeeded && madeBy(call, s.EffectsOf(call).Commands)
	})
}

// makes reports whether a command may make a file, and whether its form shows that the file is new.
func (c *Command) makes(f *File) (may, surely bool) {
	if c.Host != f.Host || len(c.Args) == 0 {
		return false, false
	}
	named, last := slices.Contains(c.Paths, f.Path), len(c.Args)-1
	switch {
	case c.Is("git clone"):
		return shell.Under(f.Path, cloned(c)), true
	case c.Is("cp|mv"):
		// One file is as likely to be put into a folder as to become one.
		intoFolder := last > 1 || strings.HasSuffix(c.Args[last], "/") || !c.has("-r -a") && !hasExtension(f.Path)
		return c.Paths[last] == f.Path, !intoFolder
	case c.Is("mkdir"):
		return named, !c.has("-p --parents")
	}
	return named && (c.Is("git worktree add") || c.Is("* new|create*") || c.Is("create-*|venv|virtualenv")), true
}

// Folders returns those that the call asks mkdir for. Only a recorded fact tells whether one is new.
func (e *Effects) Folders() (folders []File) {
	for _, c := range e.Commands {
		if c.Name == "mkdir" {
			for _, folder := range c.Paths {
				folders = append(folders, File{Path: folder, Host: c.Host})
			}
		}
	}
	return folders
}
