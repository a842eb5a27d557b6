package dialect

import (
	"cmp"
	"slices"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/thymus-network/thymus/internal/base/alias"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules/effect"
)

// This file has the second dialect, in which a condition asks what a call does. Package effect has the answers.

// An analysis is a call's effects, and the price of finding them.
type analysis struct {
	*effect.Effects
	price int
	err   error
}

// Earlier calls past these bounds are not read, so that one of them cannot spend the budget of every later rule.
const (
	maxEarlierBytes = 200_000
	maxEarlierPrice = 10_000
)

func analyseCall(call *event.Event, aliases *alias.Table, from Past) analysis {
	earlier := from != nil
	size := 0
	for _, v := range jsonv.Walk(call.Args) {
		text, _ := v.(string)
		size += 1 + len(text)
	}
	if earlier && size > maxEarlierBytes {
		return analysis{Effects: effect.Unread, price: lookupCost}
	}
	did, err := effect.OfLoading(call, aliases, func() {
		if earlier {
			from.LoadResult(call)
		}
	})
	price := lookupCost + size/bytesPerUnit + 4*(len(did.Reads)+len(did.Writes)+len(did.Deletes))
	if len(did.Commands)+len(did.Queries) > 0 {
		price += size/4 + 10*(len(did.Commands)+len(did.Queries))
	}
	if earlier && (err != nil || price > maxEarlierPrice) {
		return analysis{Effects: effect.Unread, price: maxEarlierPrice}
	}
	return analysis{did, price, err}
}

// effects pays for a call once in each evaluation. If the judged call is past a limit, that ends the evaluation.
func (s *scope) effects(call *event.Event) *effect.Effects {
	if call == s.Event && s.did != nil {
		return s.did
	}
	if did := s.analysed[call]; did != nil {
		return did
	}
	var from Past
	if call != s.Event {
		from = s.Past
	}
	a := s.Memo.analysis(call, s.Aliases, from)
	if a.err != nil {
		s.abort(a.err)
	}
	s.spend(a.price)
	if call == s.Event {
		s.did = a.Effects
		return s.did
	}
	if s.analysed == nil {
		s.analysed = map[*event.Event]*effect.Effects{}
	}
	s.analysed[call] = a.Effects
	return a.Effects
}

// scene sets a call in its run. An earlier call has only its own facts to go by.
func (s *scope) scene(call *event.Event) *effect.Scene {
	return &effect.Scene{
		Call: call, Effects: s.effects(call), EffectsOf: s.effects,
		Spend: func(bytes int) { s.spend(1 + bytes/bytesPerUnit) },
		Run:   earlierCalls{s, call == s.Event && s.Past != nil},
	}
}

// earlierCalls shows a scene its run, if it is to have one.
type earlierCalls struct {
	*scope
	shown bool
}

var everyCall = Lookup{Tools: []string{"*"}}

func (c earlierCalls) First() *event.Event {
	if !c.shown {
		return nil
	}
	if all := c.Past.Calls(everyCall); all.Len() > 0 {
		return c.load(all.At(0))
	}
	return nil
}

func (c earlierCalls) Last(n int) []*event.Event {
	if !c.shown {
		return nil
	}
	if all := c.Past.Calls(everyCall); len(c.recent) < min(n, all.Len()) {
		c.recent = Last(c.Past, all, n)
	}
	return c.recent[max(0, len(c.recent)-n):]
}

func (c earlierCalls) WithResult(call *event.Event) *event.Event { return c.loadResult(call) }

// ofCall adapts a function that is about the judged call or, as a method, about any.
func ofCall(do func(s *scope, call *event.Event, args []ref.Val) ref.Val) implementation {
	return func(s *scope, args []ref.Val) ref.Val {
		if len(args) > 0 {
			if earlier, isEvent := args[0].(step); isEvent {
				return do(s, s.load(earlier.event), args[1:])
			}
			if args[0] == types.NullValue {
				return nil
			}
		}
		return do(s, s.Event, args)
	}
}

// aboutCall gives the signatures for [ofCall].
func aboutCall(result *cel.Type, args ...*cel.Type) []signature {
	return slices.Concat(global(result, args...), method(result, append([]*cel.Type{eventType}, args...)...))
}

// A record is an object with fixed fields, each of which is worked out when it is read.
type record struct {
	opaque
	kind  string // its key in [recordFields]
	of    any
	field func(name string) ref.Val
}

func (r *record) Type() ref.Type {
	return types.NewObjectType(r.kind, traits.IndexerType, traits.FieldTesterType)
}

func (r *record) Get(name ref.Val) ref.Val {
	text, _ := name.(types.String)
	if v := r.field(string(text)); v != nil {
		return v
	}
	return absent
}

func (r *record) IsSet(name ref.Val) ref.Val { return types.Bool(r.Get(name) != absent) }

func records[T any](kind string, items []T, field func(item *T, name string) ref.Val) *list {
	return view(len(items), func(i int) ref.Val {
		return &record{kind: kind, of: &items[i], field: func(name string) ref.Val { return field(&items[i], name) }}
	})
}

func (s *scope) textObject(texts map[string]string) ref.Val {
	s.spend(4 * len(texts))
	fields := make(map[string]any, len(texts))
	for key, text := range texts {
		fields[key] = text
	}
	return s.wrap(fields)
}

// patterns reads one pattern of commands, or a list of them, as strings.
func (s *scope) patterns(args []ref.Val) (patterns []ref.Val, ok bool) {
	patterns = args
	if l, isList := args[0].(traits.Lister); isList {
		patterns = s.elements(l)
	}
	if !slices.ContainsFunc(patterns, func(v ref.Val) bool { return v.Type() != types.StringType }) {
		return patterns, true
	}
	nested, ok := appendTools(nil, s.plain(args[0]))
	return each(nested, func(text string) ref.Val { return types.String(text) }), ok
}

func (s *scope) fitsAny(c *effect.Command, patterns []ref.Val) bool {
	for _, item := range patterns {
		pattern := string(item.(types.String))
		s.spend(1 + len(pattern)*(1+len(c.Name))/bytesPerUnit)
		if !c.IsProgramOf(pattern) {
			continue
		}
		for _, word := range c.Argv {
			s.spend(1 + len(pattern)*min(len(word), effect.MaxWord)/bytesPerUnit)
		}
		if c.Is(pattern) {
			return true
		}
	}
	return false
}

func commands(s *scope, call *event.Event, args []ref.Val) ref.Val {
	found := s.effects(call).Commands
	if len(args) > 0 {
		patterns, ok := s.patterns(args)
		if !ok {
			return nil
		}
		if s.rehearsal != nil {
			s.rehearsal.patterns = append(s.rehearsal.patterns, patterns...)
		}
		all := found
		found = nil
		for i := range all {
			if s.fitsAny(&all[i], patterns) && !all[i].DryRun() {
				found = append(found, all[i])
			}
		}
	}
	if len(found) == 0 {
		return noItems
	}
	return records("process", found, func(c *effect.Command, name string) ref.Val { return s.commandField(call, c, name) })
}

func runs(s *scope, call *event.Event, args []ref.Val) ref.Val {
	if found, ok := commands(s, call, args).(*list); ok {
		return types.Bool(found.size > 0)
	}
	return nil
}

func commandIs(s *scope, args []ref.Val) ref.Val {
	r, _ := args[0].(*record)
	patterns, ok := s.patterns(args[1:])
	if r == nil || r.kind != "process" || !ok {
		return nil
	}
	return types.Bool(s.fitsAny(r.of.(*effect.Command), patterns))
}

func (s *scope) commandField(call *event.Event, c *effect.Command, name string) ref.Val {
	switch name {
	case "name":
		return types.String(c.Name)
	case "argv":
		return stringList(c.Argv)
	case "flags":
		return stringList(c.Flags)
	case "args":
		return stringList(c.Args)
	case "paths":
		return stringList(c.Paths)
	case "writes":
		return stringList(c.Writes)
	case "input":
		return types.String(c.Input)
	case "piped_from":
		return stringList(c.PipedFrom)
	case "wrappers":
		return stringList(c.Wrappers)
	case "dir":
		return types.String(c.Dir)
	case "host":
		return types.String(c.Host)
	case "line":
		line := c.Line()
		s.allocate(len(line))
		return types.String(line)
	case "subcommand":
		s.spend(len(c.Args))
		return types.String(strings.Join(c.Subcommand(), " "))
	case "options":
		return s.textObject(c.Options)
	case "vars":
		return s.textObject(c.Vars)
	case "dry_run":
		s.spend(len(c.Argv))
		return types.Bool(c.DryRun())
	case "branch":
		return types.String(s.scene(call).Branch(c))
	case "verb":
		return types.String(c.Verb)
	case "shown":
		return types.Bool(!c.Hidden)
	case "scratch":
		return types.Bool(s.scene(call).Scratch(&effect.File{Path: c.Dir, Host: c.Host}))
	case "orphans":
		if commits, known := s.scene(call).Orphans(c); known {
			return types.Int(commits)
		}
	}
	return nil
}

// files lists the files of one kind of effect.
func files(kind func(*effect.Effects) []effect.File) implementation {
	return ofCall(func(s *scope, call *event.Event, _ []ref.Val) ref.Val {
		found := kind(s.effects(call))
		if len(found) == 0 {
			return noItems
		}
		return records("file", found, func(f *effect.File, name string) ref.Val { return s.fileField(call, f, name) })
	})
}

func (s *scope) fileField(call *event.Event, f *effect.File, name string) ref.Val {
	switch name {
	case "path":
		return types.String(f.Path)
	case "host":
		return types.String(f.Host)
	case "by":
		return types.String(f.By)
	case "whole":
		return types.Bool(f.Whole)
	case "recursive":
		return types.Bool(f.Recursive)
	case "literal":
		return types.Bool(f.Literal)
	case "added":
		return types.String(f.Added)
	}
	s.spend(20)
	switch scene := s.scene(call); name {
	case "removed":
		return types.String(scene.Removed(f))
	case "before":
		return types.String(scene.Before(f))
	case "calls":
		return s.steps(Loaded(scene.Calls(f)))
	case "exists":
		return types.Bool(scene.Exists(f))
	case "seen":
		return types.Bool(scene.Seen(f))
	case "made":
		return types.Bool(scene.Made(f))
	case "own":
		s.timely = true // it compares the file's age with the run's
		return types.Bool(scene.Own(f))
	case "shown":
		return types.Bool(scene.Shown(f))
	case "saved":
		return types.Bool(scene.Saved(f))
	case "ignored":
		return types.Bool(scene.Ignored(f))
	case "scratch":
		return types.Bool(scene.Scratch(f))
	case "size":
		if size, known := scene.Size(f); known {
			return types.Int(size)
		}
	}
	return nil
}

// fromTheRun are the fields of records that may read any earlier call.
var fromTheRun = strings.Fields("removed before calls exists seen made own saved scratch branch root start")

func requests(s *scope, call *event.Event, _ []ref.Val) ref.Val {
	return records("request", s.effects(call).Requests, func(r *effect.Request, name string) ref.Val {
		fields := map[string]string{"method": r.Method, "url": r.URL, "host": r.Host, "path": r.Path, "body": r.Body, "by": r.By}
		return textField(fields, name)
	})
}

func textField(fields map[string]string, name string) ref.Val {
	if text, found := fields[name]; found {
		return types.String(text)
	}
	return nil
}

func queries(s *scope, call *event.Event, _ []ref.Val) ref.Val {
	return records("query", s.effects(call).Queries, func(q *effect.Query, name string) ref.Val {
		switch name {
		case "all_rows":
			return types.Bool(q.AllRows)
		case "made":
			return types.Bool(s.scene(call).Created(q))
		}
		return textField(map[string]string{
			"text": q.Text, "verb": q.Verb, "object": q.Object, "table": q.Table, "database": q.Database, "by": q.By,
		}, name)
	})
}

func project(s *scope, call *event.Event, _ []ref.Val) ref.Val {
	facts := cmp.Or(call.Context.Facts, new(event.Facts))
	s.spend(20)
	scene := s.scene(call)
	return s.wrap(map[string]any{
		"root": scene.Root(), "start": scene.Start(), "worktree": facts.Worktree, "branch": facts.Branch, "remote": facts.Remote,
	})
}

func ownTool(_ *scope, call *event.Event, _ []ref.Val) ref.Val {
	_, tool := effect.ServerAndTool(call)
	return types.String(tool)
}

func server(_ *scope, call *event.Event, _ []ref.Val) ref.Val {
	server, _ := effect.ServerAndTool(call)
	return types.String(server)
}

func verb(s *scope, call *event.Event, _ []ref.Val) ref.Val {
	if call.Op != event.Call {
		return types.String("")
	}
	fields, _ := call.Args.(map[string]any)
	s.spend(20 + len(fields))
	return types.String(s.Memo.textOf(call, effect.Verb))
}
