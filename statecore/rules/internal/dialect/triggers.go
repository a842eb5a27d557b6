package dialect

import (
	"slices"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/thymus-network/thymus/internal/base/alias"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules/effect"
)

// Most rules about commands look no further unless the call runs one of a few programs. Evaluating such a rule once, on
// a call that runs nothing, shows which. On a call that runs none of those it would take the same steps, so it need not.

// Triggers are the programs without which a condition is sure to be false.
type Triggers struct {
	names map[string]bool
	globs []string
}

// A rehearsal is what a condition has asked of a call that runs nothing.
type rehearsal struct {
	patterns []ref.Val
	// askedMore is set if it has looked at anything but its parameters and the commands that fit those patterns.
	askedMore bool
}

// blind are the functions that look only at their arguments, among those that a condition calls when it has found no command.
var blind = []string{
	"found", "unapproved", "size", "flatten", "slice", "last", "dyn", "_+_", "_==_", "_!=_", "_>_",
	fnRange, fnEnd, fnHolds, fnOutside,
}

func (r *rehearsal) note(function string, args []ref.Val) {
	byPattern := (function == "commands" || function == "runs") && len(args) == 1
	r.askedMore = r.askedMore || !byPattern && !slices.Contains(blind, function)
}

// Triggers returns nil if the condition may hold whatever a call runs.
func (c *Condition) Triggers(params map[string]any) *Triggers {
	p, err := c.plain()
	if err != nil || !slices.Equal(c.does, []string{"run"}) {
		return nil
	}
	s := newScope(Input{Event: &event.Event{Op: event.Call}, Params: params}, c.Vocabulary.Words, p.slots)
	defer s.release()
	r := new(rehearsal)
	s.rehearsal = r
	if s.evaluate(p.root) != types.False || r.askedMore {
		return nil
	}
	t := &Triggers{names: map[string]bool{}}
	for _, pattern := range r.patterns {
		for _, program := range effect.ProgramsOf(string(pattern.(types.String))) {
			if alias.IsGlob(program) {
				t.globs = append(t.globs, program)
			} else {
				t.names[program] = true
			}
		}
	}
	return t
}

func (t *Triggers) pulledBy(did *effect.Effects) bool {
	if t == nil {
		return true
	}
	for i := range did.Commands {
		name := did.Commands[i].Name
		name = name[:min(len(name), effect.MaxWord)]
		if t.names[name] || alias.MatchAny(t.globs, name) {
			return true
		}
	}
	return false
}
