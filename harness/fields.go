package harness

import (
	"iter"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// A rule that reads order_id stays silent on a node whose tool says id, and
// would pass for harmless without having been tried. The reproduction is
// minimal, so the fields in it that the rule names are those it needs.
type fieldSet struct {
	set     *rules.Set
	written map[string]bool
	missing map[field]bool
}

func neededFields(set *rules.Set, reproduction []event.Event) *fieldSet {
	f := &fieldSet{set: set, written: rules.VocabularyOf(set.Programs()...).Words, missing: map[field]bool{}}
	for needed := range f.fields(f.read(reproduction)) {
		f.missing[needed] = true
	}
	return f
}

// markFound crosses off the fields that a run has.
func (f *fieldSet) markFound(run event.Run) {
	if len(f.missing) == 0 {
		return
	}
	for found := range f.fields(f.set.Translate(f.read(run.Events))) {
		delete(f.missing, found)
		delete(f.missing, field{path: found.path})
	}
}

// read returns the events that the rules can read. A field of any other is of no use to them.
func (f *fieldSet) read(events []event.Event) (read []event.Event) {
	calls := map[string]bool{} // by id, for results that come later
	for _, e := range events {
		reads := f.set.Reads(e.Op, e.Subject())
		if e.Op == event.Call {
			calls[e.CallID] = reads
		}
		if reads || e.Op == event.Result && calls[e.CallID] {
			read = append(read, e)
		}
	}
	return read
}

func (f *fieldSet) remaining() (names []string) {
	for missing := range f.missing {
		names = append(names, strings.TrimSuffix(missing.path+" of "+missing.subject, " of "))
	}
	slices.Sort(names)
	return names
}

// A field is a path in the events of one tool or type, or of any.
type field struct{ path, subject string }

// fields yields the named fields in events. Tools and keys that the rule does
// not name are stand-ins, and are left out.
func (f *fieldSet) fields(events []event.Event) iter.Seq[field] {
	return func(yield func(field) bool) {
		tools := map[string]string{} // by call id, for results that come later
		for _, e := range events {
			subject := e.Subject()
			if e.Op == event.Result {
				subject = tools[e.CallID]
			}
			tools[e.CallID] = subject
			for path := range jsonv.Walk(map[string]any{"args": e.Args, "result": e.Result, "body": e.Body, "tags": e.Value()["tags"]}) {
				if len(path) < 2 {
					continue
				}
				if key, ok := path[len(path)-1].(string); ok && f.written[key] && !yield(f.name(path, subject)) {
					return
				}
			}
		}
	}
}

func (f *fieldSet) name(path jsonv.Path, subject string) field {
	named := slices.DeleteFunc(slices.Clone(path[1:]), func(step any) bool {
		key, ok := step.(string)
		return !ok || !f.written[key]
	})
	if !f.written[subject] {
		subject = ""
	}
	return field{append(jsonv.Path{path[0]}, named...).String(), subject}
}
