package console

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

// A token is a piece of JSON, and the class that colours it.
type token struct {
	Class, Text string
	Marked      bool
}

// A format says how much of a value to show, and which literals to mark in it.
type format struct {
	room   int // characters
	marked map[string]bool
}

var (
	brief = format{room: 1500}
	whole = format{room: math.MaxInt}
)

// maxTokens is where colouring stops, and the rest of a value is one piece of text.
const maxTokens = 20_000

type tokenizer struct {
	format
	tokens []token
	plain  strings.Builder
	cut    bool
}

func (t *tokenizer) add(class, text, literal string) {
	if t.cut {
		return
	}
	if len(text) > t.room {
		text = strings.ToValidUTF8(text[:t.room], "") + "…"
		t.cut = true
	}
	t.room -= len(text)
	switch last := len(t.tokens) - 1; {
	case last >= maxTokens && t.marked == nil:
		t.plain.WriteString(text)
	case class == "" && last >= 0 && t.tokens[last].Class == "":
		t.tokens[last].Text += text
	default:
		t.tokens = append(t.tokens, token{class, text, class != "" && t.marked[literal]})
	}
}

// value sets v on one line if margin is empty, and else starts each member's line with margin.
func (t *tokenizer) value(v any, margin string) {
	inner, comma := "", ", "
	if margin != "" {
		inner, comma = margin+"  ", ","
	}
	members := func(opening, closing string, n int, member func(int)) {
		t.add("", opening, "")
		for i := 0; i < n && !t.cut; i++ {
			lead := inner
			if i > 0 {
				lead = comma + inner
			}
			t.add("", lead, "")
			member(i)
		}
		if n > 0 {
			closing = margin + closing
		}
		t.add("", closing, "")
	}
	switch v := v.(type) {
	case map[string]any:
		keys := jsonv.Keys(v)
		members("{", "}", len(keys), func(i int) {
			t.add("key", quote(keys[i]), keys[i])
			t.add("", ": ", "")
			t.value(v[keys[i]], inner)
		})
	case []any:
		members("[", "]", len(v), func(i int) { t.value(v[i], inner) })
	case string:
		t.add("str", quote(v), v)
	case json.Number:
		t.add("num", string(v), string(v))
	default:
		t.add("num", string(jsonv.Encode(v)), "\x00")
	}
}

func quote(s string) string { return string(jsonv.Encode(s)) }

func (l format) set(v any, margin string) (tokens []token, cut bool) {
	t := tokenizer{format: l}
	t.value(v, margin)
	return append(t.tokens, token{Text: t.plain.String()}), t.cut
}

func (l format) inline(v any) []token {
	tokens, _ := l.set(v, "")
	return tokens
}

// A moment is one event on a timeline.
type moment struct {
	Index   int
	Op      event.Op
	Subject token
	Said    []token
	// Opening is the start of what was said, if that is long enough to fold away.
	Opening string
	Fields  []field
	// Flag is how the event stands out, as a class and a word, and Note says why.
	Flag, Note string
	// Cut is set if there is more to it than the format has room for.
	Cut bool

	// These are for an event of the node's history.
	Namespace string
	Seq       int64
	Findings  []ledger.Finding
	// Answer is set for one that was held, and waits no longer.
	Answer *statecore.Answer
	// Blamable is set if a rule could be learned against it.
	Blamable bool
}

// A field is one part of an event. A long result is folded away.
type field struct {
	Name   string
	Tokens []token
	Folded string
	// Whole links to all of a folded one that is cut short.
	Whole string
}

// The longest result and the longest message of a run that show unfolded, in bytes.
const (
	foldPast        = 160
	foldMessagePast = 700
)

func (l format) moment(ns string, index int, e event.Event) moment {
	m := moment{Namespace: ns, Seq: e.Gate.Seq, Index: index, Op: e.Op}
	m.Subject = token{Text: e.Subject(), Marked: l.marked[e.Subject()]}
	fields := e.Value()
	if e.Op == event.Message {
		m.Said = []token{{Text: term.Clip(e.Text, l.room), Marked: l.marked[e.Text]}}
		m.Cut = m.Said[0].Text != e.Text
		delete(fields, "text")
		if len(e.Text) > foldMessagePast && e.Gate.Seq != 0 && !e.Gate.Stopped {
			m.Opening = term.Clip(e.Text, foldPast)
		}
	}
	known := []string{"op", map[event.Op]string{event.Call: "tool", event.Put: "type", event.Delete: "type", event.Message: "role"}[e.Op]}
	if e.Gate.Seq != 0 {
		known = append(known, "run", "ts", "agent", "call_id", "context") // the event's own page has them
	}
	for _, name := range known {
		delete(fields, name)
	}
	for _, name := range append([]string{"id", "args", "body", "result", "error"}, jsonv.Keys(fields)...) {
		v, found := fields[name]
		delete(fields, name)
		if !found {
			continue
		}
		f, margin := field{Name: name}, ""
		if name == "result" && e.Gate.Seq != 0 {
			if line := jsonv.Encode(v); len(line) > foldPast {
				f.Folded = strings.ToValidUTF8(string(line[:foldPast]), "")
				margin = "\n"
			}
		}
		var cut bool
		f.Tokens, cut = l.set(v, margin)
		if cut && f.Folded != "" {
			f.Whole = pageLink("event", "ns", ns, "seq", e.Gate.Seq)
		}
		m.Fields = append(m.Fields, f)
		m.Cut = m.Cut || cut && f.Folded == ""
	}
	return m
}

func (l format) scenario(events []event.Event) (moments []moment) {
	for i, e := range events {
		moments = append(moments, l.moment("", i, e))
	}
	return moments
}

var decisionWords = map[rules.Action]string{rules.Deny: "denied", rules.Ask: "held", rules.Patch: "patched"}

func (l format) history(v statecore.View, ns, run string, from, limit int) (moments []moment, _ error) {
	steps, err := v.Steps(ns, run, from, limit)
	for i, s := range steps {
		m := l.moment(ns, s.Index, repro.Plain(s.Event))
		// A result that follows its call at once reads best as part of it.
		answers := s.Event.Gate.Answers
		if i > 0 && answers == steps[i-1].Event.Gate.Seq && !m.Cut {
			call := &moments[len(moments)-1]
			call.Fields = append(call.Fields, m.Fields...)
			continue
		}
		if call := slices.IndexFunc(steps[:i], func(s statecore.Step) bool { return s.Event.Gate.Seq == answers }); call >= 0 {
			m.Subject.Text = fmt.Sprint("of event ", steps[call].Index)
		}
		if err := m.noteDecision(v, s); err != nil {
			return nil, err
		}
		moments = append(moments, m)
	}
	return moments, err
}

func (m *moment) noteDecision(v statecore.View, s statecore.Step) error {
	m.Flag, m.Note, m.Findings = decisionWords[s.Action], s.Message, s.Findings
	m.Blamable = !s.Action.Stops() && (m.Op == event.Call || m.Op == event.Put || m.Op == event.Delete)
	switch {
	case s.Action == rules.Ask:
		answer, err := v.Answer(m.Namespace, m.Seq)
		if errors.Is(err, statecore.ErrNotFound) { // its answer has been erased
			return nil
		}
		if answer.Fate != statecore.Waiting {
			m.Flag, m.Answer = string(answer.Fate), &answer
		}
		return err
	case m.Flag != "":
	case s.Event.Gate.Unjudged && m.Op == event.Call:
		m.Flag, m.Note = "unjudged", "It ran while its client got no answer from this node."
	case len(s.Findings) > 0:
		m.Flag = "flagged"
	}
	return nil
}

// An excerpt is an event of the node's history, after those that led up to it.
type excerpt struct {
	Namespace, Run string
	Index          int
	Moments        []moment
	Link           string
}

func (l format) excerpt(v statecore.View, ns string, seq int64, leadUp int) (x excerpt, err error) {
	if x.Run, x.Index, err = v.Ledger().RunOf(ns, seq); err != nil {
		return x, err
	}
	from := max(0, x.Index-leadUp)
	x.Namespace, x.Link = ns, pageLink("run", "ns", ns, "run", x.Run, "at", seq)
	x.Moments, err = l.history(v, ns, x.Run, from, x.Index+1-from)
	return x, err
}

// flagLast makes the event itself stand out, unless the gate already has.
func (x excerpt) flagLast(flag string) {
	if last := len(x.Moments) - 1; last >= 0 && x.Moments[last].Flag == "" {
		x.Moments[last].Flag, x.Moments[last].Note = flag, ""
	}
}
