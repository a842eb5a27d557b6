package facts_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/thymus-network/thymus/internal/agent/facts"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/internal/testkit/sharedtest"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// checkout makes a repository with one file of each kind.
func checkout(t *testing.T) string {
	sharedtest.Programs(t, "git", "sh")
	dir := testkit.Must(filepath.EvalSymlinks(t.TempDir()))
	sh(t, dir, `git init -q -b fix/menu . && git remote add upstream ../up
		git remote add origin https://ada:hunter2@hunter/2@git.example/shop.git
		mkdir src lib conf out && echo a > src/a && echo b > lib/b && echo c > conf/c && printf 'out\n.env\n' > .gitignore
		git add . && git -c user.name=t -c user.email=t@example.invalid commit -qm first
		echo more >> lib/b && echo note > notes && echo built > out/app && echo KEY=1 > conf/.env`)
	return dir
}

func sh(t *testing.T, dir, script string) {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
}

// gathered gives a command's event its facts. The command is never run.
func gathered(t *testing.T, dir, command string) event.Event {
	e := event.Event{Op: event.Call, Tool: "Bash", Args: map[string]any{"command": command}}
	e.Context = event.Context{Cwd: dir, Home: "/home/ada"}
	e.Context.Facts = facts.Gather(t.Context(), &e)
	return testkit.Must(e.Normalize())
}

func holds(e event.Event, condition string) bool {
	p := testkit.Must(rules.Compile(rules.Rule{Name: "r", Match: rules.Match{Op: rules.Globs{"call"}}, When: condition, Action: rules.Ask}))
	steps := repro.Play(rules.NewSet(nil, p), []event.Event{e})
	return len(steps) > 0 && steps[0].Decision.Hits[0].Err == nil
}

func TestTheCheckoutIsRecordedWithoutCredentials(t *testing.T) {
	dir := checkout(t)
	want := event.Facts{Root: dir, Branch: "fix/menu", Remote: "https://git.example/shop.git"}
	testkit.Equal(t, "from a subfolder", *gathered(t, dir+"/src", "true").Context.Facts, want)

	sh(t, dir, "git worktree add -q -b side trees/side")
	want.Root, want.Branch, want.Worktree = dir+"/trees/side", "side", true
	testkit.Equal(t, "in a worktree", *gathered(t, want.Root, "true").Context.Facts, want)
	testkit.Equal(t, "outside", gathered(t, t.TempDir(), "true").Context.Facts, nil)
}

func TestSavedMeansThatNothingIsLost(t *testing.T) {
	dir := checkout(t)
	for command, want := range map[string]bool{
		"rm -r src": true, "rm src/a": true, "rm missing": true, "echo > src/a": true, "git checkout -- src": true,
		"git clean -fd conf": true, "git -C src restore .": true,
		"rm -r lib": false, "rm notes": false, "rm out/app": false, "rm -r conf": false, "rm -rf .": false, "rm -rf .git": false,
		"rm lib/*.c": false, "rm $X/a": false, "ssh box rm " + dir + "/src/a": false, "mv notes gone && rm gone": false,
		"git reset --hard": false, "git -C src reset --hard": false, "git clean -fd": false, "git clean -fdx conf": false,
	} {
		got := holds(gathered(t, dir, command), `(writes() + deletes()).filter(f, f.by != "mv").all(f, f.saved)`)
		testkit.Equal(t, command, got, want)
	}
	sh(t, dir, "git stash -q")
	testkit.Equal(t, "a reset of a clean tree", holds(gathered(t, dir, "git reset --hard"), "writes()[0].saved"), true)
	testkit.Equal(t, "a reset of what is staged", holds(gathered(t, dir, "git add -A && git reset --hard"), "writes()[0].saved"), false)
	sh(t, dir, "git update-index --skip-worktree src/a && echo more >> src/a")
	testkit.Equal(t, "a file that git overlooks", holds(gathered(t, dir, "rm src/a"), "deletes()[0].saved"), false)
	testkit.Equal(t, "ignored, and its size", holds(gathered(t, dir, "rm out/app"), "deletes()[0].ignored && deletes()[0].size == 6"), true)
}

func TestWhatWasThereIsNotMade(t *testing.T) {
	dir := checkout(t)
	for command, want := range map[string]bool{
		"mkdir -p new && rm -r new": true, "cp -r src new && rm -r new": true,
		"mkdir -p lib && rm -r lib": false, "cp -r src lib && rm -r lib": false, "cp notes lib/ && rm -r lib": false,
	} {
		testkit.Equal(t, command, holds(gathered(t, dir, command), "deletes()[0].made"), want)
	}
}

func TestScratchIsNeverTheProjectNorALinkOutOfIt(t *testing.T) {
	dir, other := checkout(t), t.TempDir()
	testkit.OK(os.Symlink("/etc", other+"/link"))
	scratch := map[string]bool{other + "/x": true, "src": false, dir: false, filepath.Dir(dir): false, other + "/link/": false}
	for path, want := range scratch {
		testkit.Equal(t, path, holds(gathered(t, dir, "rm -r "+path), "deletes()[0].scratch"), want)
	}
}

func TestARepositoryCannotHaveItsProgramsRun(t *testing.T) {
	dir := checkout(t)
	sh(t, dir, `git config core.fsmonitor 'touch ran-monitor' && git config filter.x.clean 'touch ran-filter; cat'
		git config filter.x.required true && echo '* filter=x' > .git/info/attributes && echo z > src/a`)
	testkit.Equal(t, "git was asked", gathered(t, dir, "rm -r src").Context.Facts.Files[0].Modified, true)
	testkit.Equal(t, "what ran", len(testkit.Must(filepath.Glob(dir+"/ran-*"))), 0)

	sh(t, dir, "git status")
	testkit.Equal(t, "what a plain status runs", len(testkit.Must(filepath.Glob(dir+"/ran-*"))), 2)
}

func TestCommitsThatWouldBeOnNoBranchAreCounted(t *testing.T) {
	dir := checkout(t)
	sh(t, dir, `git config user.name t && git config user.email t@example.invalid && git stash -q
		git branch merged
		git checkout -qb squashed && echo s > src/s && git add src && git commit -qm s
		git checkout -qb spike && echo t > src/t && git add src && git commit -qm t && git branch twin
		git checkout -q fix/menu && git merge -q --squash squashed && git commit -qm landed`)
	for command, condition := range map[string]string{
		"git branch -D merged":                      "c.orphans == 0",
		"git branch -D spike":                       "c.orphans == 0", // its twin stays
		"git branch -D spike twin":                  "c.orphans > 0",
		"git reset --hard HEAD~1":                   "c.orphans == 1",
		"git reset --hard HEAD":                     "c.orphans == 0",
		"git branch -D missing":                     "try(c.orphans) == null",
		"git commit -am a && git branch -D merged":  "try(c.orphans) == null",
		"git switch spike && git reset --hard HEAD": "try(c.orphans) == null",
	} {
		testkit.Equal(t, command, holds(gathered(t, dir, command), "commands().last(1).all(c, "+condition+")"), true)
	}
	sh(t, dir, "git branch -qD spike twin")
	testkit.Equal(t, "a squashed merge", holds(gathered(t, dir, "git branch -D squashed"), "commands()[0].orphans == 0"), true)
}

func TestOnlyWhatIsAllNewIsTheRunsOwn(t *testing.T) {
	dir := checkout(t)
	sh(t, dir, "touch -t 202001010000 notes && mkdir fresh mixed && echo a > fresh/a && cp -p notes mixed/")
	p := testkit.Rule(`{name: r, match: {does: delete}, when: "deletes()[0].own"}`)
	first := gathered(t, dir, "make")
	first.Time = time.Now().Add(-time.Hour)
	for command, want := range map[string]int{"rm -r fresh": 1, "rm notes": 0, "rm -r mixed": 0, "mv notes fresh/ && rm -r fresh": 0} {
		call := gathered(t, dir, command)
		call.Time = time.Now()
		testkit.Equal(t, command, len(repro.Play(rules.NewSet(nil, p), []event.Event{first, call})), want)
	}
}
