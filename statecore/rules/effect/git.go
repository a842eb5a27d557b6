package effect

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules/shell"
)

// git finds where uncommitted work is thrown away. Such a write is by "git", and is recursive if it is of the whole tree.
func (f *finder) git(c *Command) {
	if len(c.Args) == 0 || c.DryRun() {
		return
	}
	tree, named := c.Dir, c.Args[1:]
	if c.has("--git-dir --work-tree") || c.Vars["GIT_DIR"]+c.Vars["GIT_WORK_TREE"] != "" {
		tree = unknown
	}
	each := func(add func(File), file File) {
		if c.has("--pathspec-from-file") || c.isFed() && !slices.ContainsFunc(named, func(spec string) bool { return spec != "{}" }) {
			named = []string{unknown}
		}
		for _, spec := range named {
			file := file
			file.Path = spec
			if oneOf(spec, wholeTree) {
				file.Path, file.Recursive, file.Checkout = tree, true, spec == ":/"
			}
			add(file)
		}
	}
	discard := File{By: "git", Whole: true}
	switch {
	case c.Is("git submodule foreach *"):
		words := c.Argv[slices.Index(c.Argv, "foreach")+1:]
		f.place.Cwd = f.place.Resolve("$sm_path")
		f.script(strings.Join(slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word == "--recursive" }), " "))
	case c.Is("git reset --hard"), c.Is("git checkout|switch -f"), c.Is("git checkout-index -f|--force -a|--all") && !c.has("--prefix"),
		c.Is("git read-tree -u --reset"):
		named = []string{":/"}
		each(f.write, discard)
	case c.has("-p --patch -i --ours --theirs --cached"):
	case c.Is("git checkout"):
		named = checkedOut(c)
		each(f.write, discard)
	case c.Is("git restore") && (!c.has("-S") || c.has("-W")):
		each(f.write, discard)
	case c.Is("git clean -f"):
		if len(named) == 0 {
			named = []string{"."}
		}
		each(f.delete, File{By: "git clean"})
	case c.Is("git worktree remove -f"):
		named = named[1:]
		each(f.delete, File{By: "git worktree", Whole: true, Recursive: true})
	case c.Is("git rm"):
		each(f.delete, File{By: "git rm", Whole: true, Recursive: c.has("-r")})
	case c.Is("git mv"):
		each(f.write, File{By: "git mv"})
	case c.Is("git apply") && !c.has("--check --stat"):
		f.diff(c.Input)
	}
}

const wholeTree = ". ./ :/ *"

// fileName matches what is much more likely to name a file than a branch.
var fileName = regexp.MustCompile(`[^.]\.[a-z]{1,5}$|/$`)

// checkedOut returns the paths of a git checkout.
func checkedOut(c *Command) []string {
	switch dashes := slices.Index(c.Argv, "--"); {
	case dashes >= 0:
		return c.Argv[dashes+1:]
	case c.has("-b -B --orphan -t --track"):
		return nil
	case len(c.Args) > 2 && !fileName.MatchString(c.Args[1]):
		return c.Args[2:] // what follows a revision
	}
	return slices.DeleteFunc(slices.Clone(c.Args[1:]), func(spec string) bool {
		return !oneOf(spec, wholeTree) && !fileName.MatchString(spec)
	})
}

// savedBy goes by the last of some commands that puts a tree's changes away or brings them back.
func savedBy(commands []Command, tree *File) (saved, decided bool) {
	addsAll := slices.ContainsFunc(commands, func(c Command) bool { return c.Is("git add -A") || c.Is("git add .") })
	for _, c := range slices.Backward(commands) {
		if c.Name != "git" || c.Host != tree.Host || c.DryRun() {
			continue
		}
		here := shell.Under(tree.Path, c.Dir) || shell.Under(c.Dir, tree.Path)
		switch {
		case c.Is("git clone"):
			if shell.Under(tree.Path, cloned(&c)) || c.Dir == "." && tree.Path == "." {
				return true, true
			}
		case !here:
		case c.Is("git stash pop|apply"):
			return false, true
		case c.Is("git commit -a"), c.Is("git stash") && len(c.Args) == 1, c.Is("git stash -m"), c.Is("git stash save"):
			return true, true
		case c.Is("git stash push") && (len(c.Args) == 2 || len(c.Args) == 3 && c.mayBeValue(2)):
			return true, true
		case c.Is("git commit") && addsAll:
			return true, true
		}
	}
	return false, false
}

// cloned returns the folder that git clone makes.
func cloned(c *Command) string {
	source := slices.IndexFunc(c.Args, func(arg string) bool { return strings.ContainsAny(arg, "/:.") })
	switch last := len(c.Args) - 1; {
	case source < 0 || source < last:
		return c.Paths[last]
	default:
		return shell.Env{Cwd: c.Dir}.Resolve(strings.TrimSuffix(path.Base(c.Args[last]), ".git"))
	}
}

var onlyLook = []string{
	"git log|fetch|diff|show|branch|remote|rev-parse|status|ls-files|reflog|push|tag", "git stash list|show",
	"cd|pwd|ls|echo|cat|head|tail|grep|rg|wc|true", "bash|sh|zsh -c",
}

// savedEarlier goes back to the latest call that could have changed the tree, or has told its state.
func (s *Scene) savedEarlier(tree *File) bool {
	changes := func(c Command) bool { return !slices.ContainsFunc(onlyLook, c.Is) }
	for _, call := range slices.Backward(s.Run.Last(listedBack)) {
		did := s.EffectsOf(call)
		saved, decided := savedBy(did.Commands, tree)
		switch {
		case decided:
			return saved && call.Status() == event.Succeeded
		case s.showsClean(call, did, tree):
			return true
		case len(did.Writes)+len(did.Deletes) > 0 || slices.ContainsFunc(did.Commands, changes):
			return false
		}
	}
	return false
}

// untrackedOnly matches a short status in which no tracked file has changed.
var untrackedOnly = regexp.MustCompile(`^(\s*(\?\?|##) .*\n?)*\s*$`)

func (s *Scene) showsClean(call *event.Event, did *Effects, tree *File) bool {
	i := slices.IndexFunc(did.Commands, func(c Command) bool { return c.Is("git status") && len(c.Args) == 1 && c.covers(tree) })
	if i < 0 || call.Status() != event.Succeeded || len(did.Writes) > 0 {
		return false
	}
	text := printed(s.Run.WithResult(call))
	short := did.Commands[i].has("-s --short --porcelain") && i == len(did.Commands)-1
	return strings.Contains(text, "working tree clean") || short && untrackedOnly.MatchString(text)
}

// covers reports whether git's status, where the command runs, tells of a file.
func (c *Command) covers(f *File) bool {
	return c.Dir == f.Path || !f.Recursive && shell.Under(f.Path, c.Dir)
}

// Branch returns the git branch that is checked out where a command runs, or "" if that is not known.
func (s *Scene) Branch(c *Command) string {
	s.Spend(64 * c.position)
	if branch, switched := branchAfter(s.Effects.Commands[:c.position], c); switched {
		return branch
	}
	if facts := s.Call.Context.Facts; facts != nil && facts.Root != "" && c.Host == "" {
		// A folder further down may be another checkout.
		if c.Dir == s.Root() || c.Dir == (shell.Env{}).Resolve(s.Call.Context.Cwd) {
			return facts.Branch
		}
	}
	for _, call := range slices.Backward(s.Run.Last(lookBack)) {
		if call.Status() == event.Succeeded && (s.has(call.Args, "checkout") || s.has(call.Args, "switch")) {
			if branch, switched := branchAfter(s.EffectsOf(call).Commands, c); switched {
				return branch
			}
		}
	}
	return ""
}

func branchAfter(commands []Command, at *Command) (branch string, switched bool) {
	for _, c := range slices.Backward(commands) {
		switch {
		case c.Dir != at.Dir || c.Host != at.Host || slices.Contains(c.Argv, "--"):
		case c.Is("git switch") && c.arg(1) != "-":
			return c.arg(1), true
		case c.Is("git checkout|switch"), c.Is("gh pr checkout"):
			return c.option("-b -B"), true // any other word may be a file
		}
	}
	return "", false
}
