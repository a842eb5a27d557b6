package facts

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules/effect"
)

// rootOf returns the top of the git checkout that a path is in, or "".
func rootOf(path string) string {
	for dir := filepath.Clean(path); ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		if filepath.Dir(dir) == dir {
			return ""
		}
	}
}

// readSmall returns the text of a plain file, or "". Opening a pipe would never return.
func readSmall(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	text, _ := textfile.Read(path, 1<<20)
	return strings.TrimSpace(string(text))
}

// pointedAt returns the folder that one of git's small files names, relative to the folder that the file is in.
func pointedAt(dir, target string) string {
	if filepath.IsAbs(target) {
		return target
	}
	return filepath.Join(dir, target)
}

var (
	remoteURL = regexp.MustCompile(`(?m)^\s*\[remote "([^"]+)"\][^\[]*?^\s*url\s*=\s*"?([^\s"]+)`)
	userInfo  = regexp.MustCompile(`://.*@`) // a pasted password may have a slash
)

// checkoutOf reads git's own files, since every call has these facts and a process would cost more than all the rest.
func checkoutOf(dir string) (facts event.Facts) {
	root := rootOf(dir)
	if root == "" {
		return facts
	}
	facts.Root = filepath.ToSlash(root)
	gitDir := filepath.Join(root, ".git")
	if elsewhere, isLink := strings.CutPrefix(readSmall(gitDir), "gitdir: "); isLink {
		gitDir = pointedAt(root, elsewhere)
	}
	// A repository that keeps its branches in a reftable has .invalid here.
	branch, onBranch := strings.CutPrefix(readSmall(filepath.Join(gitDir, "HEAD")), "ref: refs/heads/")
	if onBranch && branch != ".invalid" && len(branch) <= maxPath {
		facts.Branch = branch
	}
	if common := readSmall(filepath.Join(gitDir, "commondir")); common != "" {
		facts.Worktree = true
		gitDir = pointedAt(gitDir, common)
	}
	for _, remote := range remoteURL.FindAllStringSubmatch(readSmall(filepath.Join(gitDir, "config")), -1) {
		if (facts.Remote == "" || remote[1] == "origin") && len(remote[2]) <= maxPath {
			facts.Remote = userInfo.ReplaceAllString(remote[2], "://")
		}
	}
	return facts
}

// A target is a file that a call would destroy, and the position of its facts.
type target struct {
	at int
	effect.File
}

// byGit reports whether git itself does it, which leaves the repository and ignored files alone.
func (t target) byGit() bool { return t.By == "git" || t.By == "git clean" || t.By == "git worktree" }

// gitPatience bounds all the asking for one call.
const gitPatience = 2 * time.Second

// askGit fills in what git knows of the targets, with one status for each checkout.
func askGit(ctx context.Context, files []event.FileFacts, targets []target) {
	byRoot := map[string][]target{}
	unknowable := map[int]bool{}
	for _, t := range targets {
		path := realPath(t.Path)
		root := rootOf(path)
		switch {
		case root == "":
			continue
		case t.Checkout:
			path = root
		case !t.byGit() && mayHoldHistory(root, path):
			unknowable[t.at] = true
		}
		t.Path = path
		byRoot[root] = append(byRoot[root], t)
	}
	for root, targets := range byRoot {
		entries, err := status(ctx, root, targets)
		for _, t := range targets {
			if err == nil && !unknowable[t.at] {
				note(&files[t.at], t, entries)
			}
		}
	}
}

// mayHoldHistory reports whether git's own copy may go with a path, or a submodule's changes that it is not asked about.
func mayHoldHistory(root, path string) bool {
	if path == root || within(path, filepath.Join(root, ".git")) {
		return true
	}
	info, err := os.Stat(path)
	return err != nil || info.IsDir() && readSmall(filepath.Join(root, ".gitmodules")) != ""
}

// An entry is one line of git's status.
type entry struct{ state, path string }

func note(facts *event.FileFacts, t target, entries []entry) {
	facts.InGit = true
	for _, e := range entries {
		covers := within(t.Path, e.path)
		switch {
		case !covers && !within(e.path, t.Path):
		case e.state == "!!" && covers:
			facts.Ignored = true
		case e.state == "!!":
			facts.Untracked = facts.Untracked || !t.byGit()
		case e.state == "??":
			facts.Untracked = true
		default:
			facts.Modified = true
		}
	}
}

func status(ctx context.Context, root string, targets []target) (entries []entry, _ error) {
	env, err := harmless(ctx, root)
	if err != nil {
		return nil, err
	}
	paths := []string{"--"}
	for _, t := range targets {
		paths = append(paths, t.Path)
	}
	args := strings.Fields("status --porcelain -z --no-renames --untracked-files=normal --ignored=matching --ignore-submodules=dirty")
	out, err := git(ctx, root, env, append(args, paths...)...)
	if err != nil {
		return nil, err
	}
	for line := range strings.SplitSeq(out, "\x00") {
		if len(line) > len("XY ") {
			entries = append(entries, entry{line[:2], filepath.Join(root, line[3:])})
		}
	}
	if !slices.ContainsFunc(targets, func(t target) bool { return !t.byGit() }) {
		return entries, nil
	}
	out, err = git(ctx, root, env, append([]string{"ls-files", "-v", "-z"}, paths...)...)
	return append(entries, unwatched(root, out)...), err
}

// unwatched takes the files that git has been told to overlook for modified, since its status cannot say.
func unwatched(root, listing string) (entries []entry) {
	for line := range strings.SplitSeq(listing, "\x00") {
		if tag, name, _ := strings.Cut(line, " "); tag != "H" && name != "" {
			path := filepath.Join(root, name)
			if _, err := os.Lstat(path); err == nil { // a sparse checkout lists what it has left out
				entries = append(entries, entry{" M", path})
			}
		}
	}
	return entries
}

// harmless returns the variables under which git starts no program that a repository's settings name.
// An agent can write those, and a hook runs outside its sandbox.
func harmless(ctx context.Context, root string) ([]string, error) {
	const probe = "thymus.probe" // a git before 2.31 takes no settings from variables, and so does not list this
	listing, err := git(ctx, root, asSettings(probe), "config", "--list", "--name-only", "-z")
	names := strings.Split(listing, "\x00")
	if err != nil || names[max(0, len(names)-2)] != probe {
		return nil, errors.New("git cannot be asked safely")
	}
	filters := slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, "filter.") })
	env := asSettings(append(filters, "core.fsmonitor")...)
	return append(env, "GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL="), nil
}

// asSettings returns the variables that make some of git's settings empty.
func asSettings(names ...string) []string {
	env := []string{fmt.Sprint("GIT_CONFIG_COUNT=", len(names))}
	for i, name := range names {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, name), fmt.Sprintf("GIT_CONFIG_VALUE_%d=", i))
	}
	return env
}

func git(ctx context.Context, root string, env []string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", append([]string{"--literal-pathspecs", "-C", root}, args...)...)
	// GIT_DIR and its kin would lead to another repository.
	own := slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "GIT_") })
	cmd.Env = append(own, env...)
	out, err := cmd.Output()
	return string(out), err
}
