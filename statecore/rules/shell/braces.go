package shell

import (
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// braces returns the parts of each word that a{b,c} stands for.
func (w *walker) braces(word *syntax.Word) [][]syntax.WordPart {
	if word == nil {
		return nil
	}
	asWritten := [][]syntax.WordPart{word.Parts}
	split := *word // a loop's body is walked again, so the tree must not change
	if !hasFewBraces(word) || !syntax.SplitBraces(&split) {
		return asWritten
	}
	var all [][]syntax.WordPart
	for alternative, err := range expand.BracesSeq(nil, &split) {
		if err != nil || len(all) == maxBraceWords {
			return asWritten
		}
		all = append(all, w.joinLiterals(alternative.Parts))
		if w.err != nil {
			return nil
		}
	}
	return all
}

// hasFewBraces keeps from the expander the words that would cost it quadratic time.
func hasFewBraces(word *syntax.Word) bool {
	const few = 16
	braces := 0
	for _, part := range word.Parts {
		if lit, ok := part.(*syntax.Lit); ok {
			braces += strings.Count(lit.Value, "{")
		}
	}
	return 0 < braces && braces <= few
}

// joinLiterals mends what brace expansion cut, so that {~,x}/y starts with ~/.
func (w *walker) joinLiterals(parts []syntax.WordPart) []syntax.WordPart {
	var joined []syntax.WordPart
	var text strings.Builder
	flush := func() {
		if w.spend(text.String()) && text.Len() > 0 {
			joined = append(joined, &syntax.Lit{Value: text.String()})
		}
		text.Reset()
	}
	for _, part := range parts {
		if lit, ok := part.(*syntax.Lit); ok {
			text.WriteString(lit.Value)
		} else {
			flush()
			joined = append(joined, part)
		}
	}
	flush()
	return joined
}
