package shell

import "strings"

// While a script is walked, what is unknown is held in words as Unicode
// noncharacters. That tells a real ~ or $ from a quoted one, and survives being
// quoted and parsed again by sh -c.
const (
	markTilde    = "\uFDD0" // the ~ of an unknown home
	markDollar   = "\uFDD1" // the $ of an unknown variable
	markComputed = "\uFDD2" // the result of a substitution
	markStart    = "\uFDD3" // the unknown directory where the script started

	markPrefix = "\xEF\xB7" // the bytes that all marks start with
)

const (
	ellipsis = "…"
	computed = "$(" + ellipsis + ")"
)

var (
	speller = strings.NewReplacer(markTilde, "~", markDollar, "$", markComputed, computed, markStart, ".")
	eraser  = strings.NewReplacer(markTilde, "\uFFFD", markDollar, "\uFFFD", markComputed, "\uFFFD", markStart, "\uFFFD")
)

// spell returns word as callers see it.
func spell(word string) string {
	if !strings.Contains(word, markPrefix) {
		return word
	}
	return speller.Replace(word)
}

func spellAll(words []string) []string {
	var spelled []string
	for _, word := range words {
		spelled = append(spelled, spell(word))
	}
	return spelled
}

// withoutMarks makes outside text safe to walk: the parser refuses invalid
// UTF-8, and a script must not forge a mark.
func withoutMarks(text string) string {
	text = strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "\uFFFD")
	if !strings.Contains(text, markPrefix) {
		return text
	}
	return eraser.Replace(text)
}

// markedPath turns a resolved path into a word that names the same place from
// any directory.
func markedPath(p string) string {
	switch root, _ := splitRoot(p); {
	case p == ".":
		return markStart
	case root == "":
		return markStart + "/" + p
	case root[0] == '~':
		return markTilde + p[1:]
	case strings.HasPrefix(root, computed):
		return markComputed + p[len(computed):]
	case root[0] == '$':
		return markDollar + p[1:]
	}
	return p
}

// resolveWord resolves a word against dir.
func resolveWord(word, dir string) string {
	switch {
	case strings.HasPrefix(word, markStart):
		dir = ""
	case strings.HasPrefix(word, "~"), strings.HasPrefix(word, "$"):
		word = "./" + word
	}
	return Env{Cwd: dir}.Resolve(spell(word))
}
