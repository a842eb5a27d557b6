package console

import (
	"embed"
	"fmt"
	"html/template"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/statecore/rules"
)

//go:embed pages
var pageFiles embed.FS

// templates are parsed on first use, so that no other command pays for them.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"page": pageLink, "action": link, "args": func(values ...any) []any { return values },
		"ago": ago, "moment": func(t time.Time) string { return t.Local().Format("2 Jan 2006, 15:04:05 MST") },
		"number": number, "count": count, "capped": capped, "clip": func(n int, s string) string { return term.Clip(s, n) },
		"sentence": sentence, "match": describeMatch, "times": times, "askAuthor": askAuthor,
		"yaml": ruleYAML, "lines": ruleLines, "stamp": stampOf, "join": func(all []string) string { return strings.Join(all, ", ") },
		"json": brief.inline,
	}).ParseFS(pageFiles, "pages/*.html"))
})

// render is the only way from a template to the browser, so no text can miss [visible].
func render(name string, data any) (string, error) {
	var html strings.Builder
	err := templates().ExecuteTemplate(&html, name, data)
	return visible(html.String()), err
}

func renderPage(f frame, name string, content any) (string, error) {
	html, err := render(name, content)
	if err != nil {
		return "", err
	}
	f.Content = template.HTML(html)
	return render("frame", f)
}

func result(name string, data any) (outcome, error) {
	html, err := render(name, data)
	return outcome{HTML: html}, err
}

// hidden reports whether a browser would act on a character, or show nothing for it.
func hidden(r rune) bool {
	if r < unicode.MaxASCII {
		return r < ' ' && r != '\n' && r != '\t'
	}
	const asEmoji = '\ufe0f'
	return !unicode.IsPrint(r) || r != asEmoji && unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// visible writes hidden characters as escapes, such as \u202e for a direction override.
func visible(s string) string {
	if !strings.ContainsFunc(s, hidden) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		if hidden(r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// link gives a name a query of keys and values, less those that are zero. All
// that a form must send back unchanged goes here, out of the way of [visible].
func link(name string, pairs ...any) string {
	query := url.Values{}
	for i := 0; i+1 < len(pairs); i += 2 {
		if !reflect.ValueOf(pairs[i+1]).IsZero() {
			query.Set(fmt.Sprint(pairs[i]), fmt.Sprint(pairs[i+1]))
		}
	}
	return strings.TrimSuffix(name+"?"+query.Encode(), "?")
}

func pageLink(name string, pairs ...any) string { return "#/" + link(name, pairs...) }

// A pager has the links to a list's first and next pages, if it is not there and there is one.
type pager struct{ First, Next string }

// pageOn makes the pager of a list whose cursor is under key, and which goes on at next unless that is zero.
func (r request) pageOn(name, key string, next any) (p pager) {
	var kept []any
	for other := range r.Values {
		if other != key {
			kept = append(kept, other, r.Get(other))
		}
	}
	if r.Get(key) != "" {
		p.First = pageLink(name, kept...)
	}
	if !reflect.ValueOf(next).IsZero() {
		p.Next = pageLink(name, append(kept, key, next)...)
	}
	return p
}

// slicePage is pageOn for a list that is in memory.
func slicePage[T any](r request, name string, all []T, size int) ([]T, pager) {
	from := min(int(r.number("from")), len(all))
	if from+size >= len(all) {
		return all[from:], r.pageOn(name, "from", 0)
	}
	return all[from : from+size], r.pageOn(name, "from", from+size)
}

func ago(t time.Time) string {
	d, format := time.Since(t), "%s ago"
	if d < -time.Second {
		d, format = -d, "in %s"
	} else if d < time.Minute {
		return "just now"
	}
	switch {
	case d < time.Minute:
		return "in under a minute"
	case d < time.Hour:
		return fmt.Sprintf(format, fmt.Sprint(int(d.Minutes()), " min"))
	case d < 24*time.Hour:
		return fmt.Sprintf(format, count(int(d.Hours()), "hour"))
	case d < 30*24*time.Hour:
		return fmt.Sprintf(format, count(int(d.Round(time.Hour).Hours()/24), "day"))
	}
	return t.Local().Format("2 Jan 2006")
}

// number groups the digits of a whole number that is not negative.
func number(n any) string {
	digits := fmt.Sprint(n)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func count(n any, thing string) string {
	if number(n) != "1" {
		thing += "s"
	}
	return number(n) + " " + thing
}

func times(n int) string {
	if n == 1 {
		return "once"
	}
	return count(n, "time")
}

// maxCount is where the counting of capsules stops.
const maxCount = 100

func capped(n int) string {
	if n >= maxCount {
		return fmt.Sprint(maxCount-1, "+")
	}
	return strconv.Itoa(n)
}

// sentence makes one of a reason, which is written to follow a colon.
func sentence(s string) string {
	if s == "" {
		return ""
	}
	if 'a' <= s[0] && s[0] <= 'z' {
		s = strings.ToUpper(s[:1]) + s[1:]
	}
	return strings.TrimSuffix(s, ".") + "."
}

// hasPart is how filters match: by a part of any of some texts, in any letter case. An empty part is in all.
func hasPart(part string, texts ...string) bool {
	part = strings.ToLower(part)
	return part == "" || slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(strings.ToLower(text), part) })
}

func describeMatch(m rules.Match) string {
	var parts []string
	for _, names := range []rules.Globs{m.Op, m.Tool, m.Type, m.Role} {
		if len(names) > 0 {
			parts = append(parts, strings.Join(names, ", "))
		}
	}
	if len(m.Does) > 0 {
		parts = append(parts, "does "+strings.Join(m.Does, ", "))
	}
	return term.Clip(strings.Join(parts, " "), 120)
}
