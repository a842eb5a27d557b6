package dialect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"github.com/zeebo/blake3"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules/effect"
)

// A Thing is what a rule objects to, as a verb and its object: "run helm uninstall shop in /srv/shop", "write /etc/hosts".
// People approve and allow things, so two acts that differ in what they could harm must not be spelled alike.
type Thing string

// These bound what is recorded with a decision: how many things, and the bytes of each.
const (
	maxThings = 20
	maxThing  = 400
)

// newThing keeps long ones apart by a hash.
func newThing(verb, object string) Thing {
	text := verb + " " + object
	if len(text) > maxThing {
		sum := blake3.Sum256([]byte(text))
		text = fmt.Sprintf("%s… #%x", strings.ToValidUTF8(text[:maxThing], ""), sum[:16])
	}
	return Thing(text)
}

// Whole is the thing for a call in which a rule has singled nothing out.
func Whole(call *event.Event) Thing { return newThing(whole(call)) }

func whole(call *event.Event) (verb, object string) {
	if script := effect.Script(call); script != "" {
		return "run", script + " in " + cmp.Or(call.Context.Cwd, ".")
	}
	return "call", call.Tool + " " + string(jsonv.Encode(call.Args))
}

// found notes the items of a list that no person has excused, and reports whether there are any.
func found(s *scope, args []ref.Val) ref.Val { return s.find(args[0], false) }

// unapproved is found for things that one yes covers for the rest of the run.
func unapproved(s *scope, args []ref.Val) ref.Val { return s.find(args[0], true) }

func (s *scope) find(list ref.Val, lasting bool) ref.Val {
	items, isList := list.(traits.Lister)
	if !isList {
		return nil
	}
	stands := false
	for _, item := range s.elements(items) {
		thing := s.thing(item)
		if s.Excused != nil && s.Excused(thing, lasting) {
			continue
		}
		stands = true
		if len(s.found) == maxThings {
			break
		}
		if !slices.Contains(s.found, thing) {
			s.found = append(s.found, thing)
		}
	}
	return types.Bool(stands)
}

func (s *scope) thing(item ref.Val) Thing {
	verb, object := s.describe(item)
	s.spend(10 + len(object)/bytesPerUnit)
	return newThing(verb, object)
}

func (s *scope) describe(item ref.Val) (verb, object string) {
	if r, isRecord := item.(*record); isRecord {
		switch of := r.of.(type) {
		case *effect.File:
			return of.Verb(), of.Path + onHost(of.Host)
		case *effect.Command:
			return "run", s.describeCommand(of)
		case *effect.Request:
			return "request", strings.TrimSpace(of.Method + " " + of.URL + " " + of.Body)
		case *effect.Query:
			// A statement's text has lost its strings, and its database may be named anywhere in the call.
			return whole(s.Event)
		}
	}
	return "call", s.Event.Tool + " " + jsonv.Name(s.plain(item))
}

// describeCommand has the variables, the input and the place too, since those may say which database or cluster is meant.
// Where other commands supply any of that, the whole script counts.
func (s *scope) describeCommand(c *effect.Command) string {
	var b strings.Builder
	for _, name := range jsonv.Keys(c.Vars) {
		b.WriteString(name + "=" + c.Vars[name] + " ")
	}
	b.WriteString(c.Line())
	if c.Input != "" {
		b.WriteString(" <<< " + c.Input)
	}
	b.WriteString(" in " + c.Dir + onHost(c.Host))
	if !s.effects(s.Event).StandsAlone(c) {
		_, script := whole(s.Event)
		b.WriteString(", as part of " + script)
	}
	return b.String()
}

func onHost(host string) string {
	if host == "" {
		return ""
	}
	return " on " + host
}
