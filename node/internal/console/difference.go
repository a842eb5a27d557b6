package console

import (
	"unicode/utf8"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore"
)

// maxChanges is how many places one difference lists.
const maxChanges = 50

// A difference is where two values differ.
type difference struct {
	Changes []change
	More    int
	// Cut is set if some change is not shown whole.
	Cut bool
}

// A change is one such place. The side that has nothing there is nil.
type change struct {
	Path     string
	Old, New []token
}

func contentOf(o statecore.Object) map[string]any {
	content, tags := map[string]any{"type": o.Type, "body": o.Body}, map[string]any{}
	for key, value := range o.Tags {
		tags[key] = value
		content["tags"] = tags
	}
	return content
}

func compare(before, after any) (d difference) {
	jsonv.Diff(before, after, func(c jsonv.Change) { d.note(c.Path.String(), c) })
	return d
}

func (d *difference) note(path string, c jsonv.Change) {
	if len(d.Changes) == maxChanges {
		d.More++
		return
	}
	shown := change{Path: path}
	before, wasText := c.Old.(string)
	after, isText := c.New.(string)
	if wasText && isText && max(len(before), len(after)) > 2*surround {
		head, tail := sharedEnds(before, after)
		shown.Old, shown.New = d.passage(before, head, tail), d.passage(after, head, tail)
	} else {
		shown.Old, shown.New = d.side(c.Old, !c.Added), d.side(c.New, !c.Removed)
	}
	d.Changes = append(d.Changes, shown)
}

func (d *difference) side(v any, present bool) []token {
	if !present {
		return nil
	}
	tokens, cut := brief.set(v, "")
	d.Cut = d.Cut || cut
	return tokens
}

// surround is how many bytes of a long text are shown on each side of its change.
const surround = 60

// sharedEnds returns how many bytes two texts have in common at their start and, after that, at their end.
func sharedEnds(a, b string) (head, tail int) {
	shorter := min(len(a), len(b))
	for head < shorter && a[head] == b[head] {
		head++
	}
	head = runeStart(a, head)
	for tail < shorter-head && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	for tail > 0 && !utf8.RuneStart(a[len(a)-tail]) {
		tail--
	}
	return head, tail
}

// runeStart moves an offset back to the start of its character.
func runeStart(s string, at int) int {
	for at > 0 && at < len(s) && !utf8.RuneStart(s[at]) {
		at--
	}
	return at
}

// passage marks all of a text but for its head and tail, and shows a little of those.
func (d *difference) passage(text string, head, tail int) []token {
	from, end := runeStart(text, max(head-surround, 0)), len(text)-tail
	if end-head > generous.room {
		d.Cut = true
		end = runeStart(text, head+generous.room)
	}
	to := runeStart(text, min(end+surround, len(text)))
	tokens := []token{{Text: text[from:head]}, {Text: text[head:end], Marked: end > head}, {Text: text[end:to]}}
	if from > 0 {
		tokens[0].Text = "…" + tokens[0].Text
	}
	if to < len(text) {
		tokens[2].Text += "…"
	}
	return tokens
}
