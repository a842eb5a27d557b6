package everyday

import (
	"slices"
	"sync"

	"github.com/thymus-network/thymus/internal/base/alias"
	"github.com/thymus-network/thymus/statecore/event"
)

// A Subject is what a rule's match names: a tool, or a message's role.
type Subject struct {
	Op   event.Op
	Name string
}

// Subjects returns how many events each subject has in each session, which goes
// by its position in [Runs]. The result is shared, and must not be changed.
func Subjects() map[Subject]map[int]int { return subjects() }

var subjects = sync.OnceValue(func() map[Subject]map[int]int {
	uses := map[Subject]map[int]int{}
	for i, run := range Runs() {
		for _, e := range run.Events {
			subject := Subject{e.Op, e.Subject()}
			if uses[subject] == nil {
				uses[subject] = map[int]int{}
			}
			uses[subject][i]++
		}
	}
	return uses
})

// Uses reports whether some session calls a tool, under any of its built-in names.
func Uses(tool string) bool {
	var builtIn *alias.Table
	return slices.ContainsFunc(builtIn.Tool(tool), func(name string) bool { return Subjects()[Subject{event.Call, name}] != nil })
}
