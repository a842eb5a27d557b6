package shape

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
)

const (
	maxDepth  = 3
	maxFields = 64
	maxItems  = 16
)

// each stands in a path for every item of a list.
const each = "*"

// A field is a value inside an event, and the way to it. At most one step goes
// through a list.
type field struct {
	root  string // args, body, prev or earlier
	path  []string
	value any
}

func ownFields(e *event.Event) []field {
	if e.Op == event.Call {
		return fieldsOf("args", e.Args)
	}
	return fieldsOf("body", e.Body)
}

// fieldsOf lists what is inside v, the shallowest first.
func fieldsOf(root string, v any) []field {
	fields := []field{{root: root, value: v}}
	for i := 0; i < len(fields) && len(fields) < maxFields; i++ {
		f := fields[i]
		if len(f.path) == maxDepth {
			break
		}
		switch v := f.value.(type) {
		case map[string]any:
			for _, key := range jsonv.Keys(v) {
				if isFieldName(key) {
					fields = append(fields, f.child(key, v[key]))
				}
			}
		case []any:
			for _, item := range v[:min(len(v), maxItems)] {
				if !f.inList() {
					fields = append(fields, f.child(each, item))
				}
			}
		}
	}
	return fields[1:min(len(fields), 2*maxFields)]
}

func (f field) child(step string, value any) field {
	return field{f.root, append(slices.Clip(f.path), step), value}
}

func (f field) parent() field { return field{root: f.root, path: f.path[:len(f.path)-1]} }

func (f field) under(root string) field { return field{root: root, path: f.path} }

func (f field) inList() bool { return slices.Contains(f.path, each) }

func (f field) list() field { return field{root: f.root, path: f.path[:slices.Index(f.path, each)]} }

// key is the last name on the way to f.
func (f field) key() string {
	for _, step := range slices.Backward(f.path) {
		if step != each {
			return step
		}
	}
	return "result"
}

// id is the path as a patch spells it.
func (f field) id() string { return f.root + "." + strings.Join(f.path, ".") }

// String names f for people.
func (f field) String() string {
	switch {
	case !f.inList():
		return strings.Join(f.path, ".")
	case f.path[len(f.path)-1] == each:
		return "an item of " + f.list().String()
	}
	return "some " + f.key() + " in " + f.list().String()
}

// expr is f in CEL. Inside a list it starts from the item x, which [field.any] binds.
func (f field) expr() string { return f.exprFrom("x") }

func (f field) exprFrom(item string) string {
	expr := f.root
	for _, step := range f.path {
		if step == each {
			expr = item
		} else {
			expr = member(expr, step)
		}
	}
	return expr
}

// any makes a test of f's expression into a test of the event.
func (f field) any(test string) string {
	if !f.inList() {
		return test
	}
	return f.list().expr() + ".exists(x, " + test + ")"
}

// present tests that f, which is in no list, is there.
func (f field) present() string {
	if key := f.key(); !isIdentifier(key) {
		return "(" + strconv.Quote(key) + " in " + f.parent().expr() + ")"
	}
	return "has(" + f.expr() + ")"
}

// in returns what stands at f's path, which goes through no list, in another value.
func (f field) in(v any) (_ any, found bool) {
	for _, step := range f.path {
		v, found = jsonv.Get(v, step)
		if !found {
			return nil, false
		}
	}
	return v, true
}

func member(expr, key string) string {
	if isIdentifier(key) {
		return expr + "." + key
	}
	return expr + "[" + strconv.Quote(key) + "]"
}

var (
	identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	reserved   = strings.Fields(`as break const continue else false for function if import in let
 loop namespace null package return true var void while`)
)

func isIdentifier(key string) bool {
	return identifier.MatchString(key) && !slices.Contains(reserved, key)
}

// topLevel returns the fields that are direct members of their root.
func topLevel(fields []field) []field {
	deeper := slices.IndexFunc(fields, func(f field) bool { return len(f.path) > 1 || f.inList() })
	if deeper < 0 {
		return fields
	}
	return fields[:deeper]
}
