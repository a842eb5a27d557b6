package secrets

import (
	"iter"
	"strings"
)

const (
	margin      = 200      // context on each side, for the rules that need a name nearby
	fullPassage = 32 << 10 // the search is quadratic in the matches of one passage
	overlap     = 4 << 10  // between full passages: enough for a private key
)

// passages yields the parts of text that could hold a key or encoded text.
// Ordinary prose has none, and so never pays for gitleaks.
func passages(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start, end := 0, 0
		for from, to := range tokens(text) {
			if token := text[from:to]; !isOpaque(token) && token != "curl" { // curl -u takes any password
				continue
			}
			switch {
			case end == 0:
				start = max(from-margin, 0)
			case from-margin > end:
				if !yield(text[start:end]) {
					return
				}
				start = from - margin
			case from-start > fullPassage:
				if !yield(text[start:from]) {
					return
				}
				start = from - overlap
			}
			end = min(to+margin, len(text))
		}
		if end > 0 {
			yield(text[start:end])
		}
	}
}

// tokens yields the bounds of each run of the characters that keys are made of.
func tokens(text string) iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		for from := 0; from < len(text); from++ {
			to := from
			for to < len(text) && isTokenByte(text[to]) {
				to++
			}
			if to > from && !yield(from, to) {
				return
			}
			from = to
		}
	}
}

func isTokenByte(c byte) bool {
	switch c {
	case '_', '-', '+', '/', '=', '.', '%', '~', '\\':
		return true
	}
	return isAlphanumeric(c)
}

// isOpaque errs towards yes: it only decides what deserves a closer look.
func isOpaque(token string) bool {
	const shortestKey, longestWord = 12, 15
	if len(token) < shortestKey {
		return false
	}
	stretch := 0
	for _, c := range []byte(token) {
		stretch++
		if !isAlphanumeric(c) {
			stretch = 0
		}
		if stretch > longestWord {
			return true
		}
	}
	return looksRandom(token) || strings.Contains(token, "%") || strings.Contains(token, `\u`)
}
