package learn

import (
	"regexp"
	"strings"

	"github.com/thymus-network/thymus/statecore/event"
)

var (
	attemptSuffix = regexp.MustCompile(`(?i)[-_/:.# ](trial|attempt|try|retry|seed|rep|repeat|sample|epoch)[-_ ]?\d+$`)
	// An identifier has letters, then at least three digits.
	identifier = regexp.MustCompile(`\b[A-Za-z][A-Za-z_-]*\d{3}[\w-]*`)
)

// minRequest is the length below which a request, such as "go on", says nothing of its task.
const minRequest = 20

// Tasks groups runs, in order of appearance. Tries at one task go wrong in the same
// way, so they are one piece of evidence and not several. Runs share a task if their
// names differ only in the attempt, if the user said the same in them, or if
// the user began with the same identifier.
func Tasks(runs []event.Run) (tasks [][]event.Run) {
	type sign struct{ kind, text string }
	sharing := map[sign][]int{}
	for i, run := range runs {
		stem := sign{"name", run.Namespace + "/" + attemptSuffix.ReplaceAllString(run.Name, "")}
		sharing[stem] = append(sharing[stem], i)
		said := request(run)
		if all := (sign{"request", said}); len(said) >= minRequest {
			sharing[all] = append(sharing[all], i)
		}
		if id := (sign{"id", identifier.FindString(said)}); id.text != "" {
			sharing[id] = append(sharing[id], i)
		}
	}
	first := make([]int, len(runs)) // a union-find in which each task's root is its first run
	for i := range first {
		first[i] = i
	}
	root := func(i int) int {
		for ; first[i] != i; i = first[i] {
			first[i] = first[first[i]]
		}
		return i
	}
	for s, members := range sharing {
		// An identifier that most runs have is a product's or a project's.
		if s.kind == "id" && 4*len(members) > len(runs) {
			continue
		}
		for _, i := range members[1:] {
			a, b := root(members[0]), root(i)
			first[max(a, b)] = min(a, b)
		}
	}
	number := map[int]int{}
	for i, run := range runs {
		if root(i) == i {
			number[i] = len(tasks)
			tasks = append(tasks, nil)
		}
		task := number[root(i)]
		tasks[task] = append(tasks[task], run)
	}
	return tasks
}

func request(run event.Run) string {
	var said strings.Builder
	for _, e := range run.Events {
		if e.Op == event.Message && e.Role == "user" {
			said.WriteString(e.Text + "\n")
		}
	}
	return said.String()
}
