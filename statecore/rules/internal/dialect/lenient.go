package dialect

import (
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
)

// These functions take a value of any shape, for rules that must fit agents
// whose data their author has never seen.

// textOf gives the strings in a value, one a line, up to a number of bytes.
func textOf(s *scope, args []ref.Val) ref.Val {
	room := event.MaxSize
	if len(args) > 1 {
		n, ok := wholeNumber(args[1])
		if !ok {
			return nil
		}
		room = min(room, int(n))
	}
	var lines []string
	var gather func(ref.Val)
	gather = func(v ref.Val) {
		s.spend(1)
		switch v := v.(type) {
		case types.String:
			line := string(v)
			if len(line) > room {
				line = strings.ToValidUTF8(line[:max(room, 0)], "")
			}
			s.spend(len(line) / bytesPerUnit)
			lines = append(lines, line)
			room = room - len(v)
		case traits.Lister:
			for i := 0; i < length(v) && room > 0; i++ {
				gather(v.Get(types.Int(i)))
			}
		case *object:
			for _, key := range s.keys(v) {
				if room > 0 {
					gather(s.wrap(v.fields[key]))
				}
			}
		}
		room-- // the line break; it also bounds the walk through a list of numbers
	}
	gather(args[0])
	joined := strings.Join(lines, "\n")
	if len(lines) > 1 {
		s.allocate(len(joined))
	}
	return types.String(joined)
}

// pick gives the first of the named fields that is not null, or else null.
func pick(s *scope, args []ref.Val) ref.Val {
	names, ok := args[1].(traits.Lister)
	if !ok {
		return nil
	}
	from, ok := args[0].(*object)
	if !ok {
		return types.NullValue
	}
	for _, name := range s.elements(names) {
		wanted, ok := name.(types.String)
		if !ok {
			return nil
		}
		v, found := from.Find(name)
		if !found {
			s.spend(len(from.fields) * (1 + len(wanted)/bytesPerUnit))
			v = s.wrap(spelledLike(from.fields, string(wanted)))
		}
		if v != types.NullValue {
			return v
		}
	}
	return types.NullValue
}

// spelledLike returns the field called name in any case style: call_id, callId
// or Call-ID. Of several, it is the first in key order.
func spelledLike(fields map[string]any, name string) (value any) {
	var first string
	for key, field := range fields {
		if field != nil && sameName(key, name) && (value == nil || key < first) {
			first, value = key, field
		}
	}
	return value
}

func sameName(a, b string) bool {
	if len(a) > 2*len(b) {
		return false
	}
	for {
		a, b = withoutSeparator(a), withoutSeparator(b)
		if a == "" || b == "" || lowerByte(a[0]) != lowerByte(b[0]) {
			return a == "" && b == ""
		}
		a, b = a[1:], b[1:]
	}
}

func withoutSeparator(name string) string {
	if name != "" && (name[0] == '_' || name[0] == '-') {
		return name[1:]
	}
	return name
}

func lowerByte(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}

// lists gives the lists in a value that are not inside another.
func lists(s *scope, args []ref.Val) ref.Val {
	var members []any
	s.eachList(args[0], nil, func(path jsonv.Path, items ref.Val) {
		member := s.member(path, items)
		member["kind"] = "array"
		members = append(members, member)
	})
	return s.wrap(members)
}

func (s *scope) eachList(v ref.Val, path jsonv.Path, visit func(jsonv.Path, ref.Val)) {
	switch v := v.(type) {
	case traits.Lister:
		visit(path, v)
	case *object:
		for _, key := range s.keys(v) {
			s.eachList(s.wrap(v.fields[key]), append(path, key), visit)
		}
	}
}

// try gives null in place of an error. It cannot hide a spent budget, which
// ends the whole evaluation.
func try(_ *scope, args []ref.Val) ref.Val {
	if types.IsError(args[0]) {
		return types.NullValue
	}
	return args[0]
}
