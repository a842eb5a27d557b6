package ledger

import (
	"bytes"
	"iter"
)

// These find places in JSON that has no white space, without decoding it. On any other text they only find less.

// A span is the bytes from start to before end.
type span struct{ start, end int }

// stringEnd returns where the string that starts at a quote ends.
func stringEnd(text []byte, start int) int {
	for at := start + 1; ; {
		quote := bytes.IndexByte(text[at:], '"')
		if quote < 0 {
			return len(text)
		}
		inside := text[at : at+quote]
		at += quote + 1
		if backslashes := len(inside) - len(bytes.TrimRight(inside, `\`)); backslashes%2 == 0 {
			return at
		}
	}
}

// stringsIn yields each string, with its quotes.
func stringsIn(text []byte) iter.Seq[span] {
	return func(yield func(span) bool) {
		for at := 0; ; {
			quote := bytes.IndexByte(text[at:], '"')
			if quote < 0 {
				return
			}
			found := span{at + quote, stringEnd(text, at+quote)}
			at = found.end
			if !yield(found) {
				return
			}
		}
	}
}

// valueEnd returns where the value that starts at a place ends.
func valueEnd(text []byte, start int) int {
	depth := 0
	for at := start; at < len(text); at++ {
		switch text[at] {
		case '"':
			at = stringEnd(text, at) - 1
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth < 0 {
				return at
			}
		case ',':
			if depth == 0 {
				return at
			}
		}
	}
	return len(text)
}

// members yields those of an object, each name with its quotes.
func members(text []byte, object span) iter.Seq2[[]byte, span] {
	return func(yield func([]byte, span) bool) {
		text := text[:object.end]
		for at := object.start + 1; at < len(text) && text[at] == '"'; {
			colon := stringEnd(text, at)
			if colon >= len(text) {
				return
			}
			value := span{colon + 1, valueEnd(text, colon+1)}
			if !yield(text[at:colon], value) {
				return
			}
			at = value.end + 1
		}
	}
}
