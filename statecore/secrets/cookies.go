package secrets

import (
	"regexp"
	"strings"
)

// shortestCookie leaves out preferences, such as a language or a theme.
const shortestCookie = 8

var (
	cookieHeader = regexp.MustCompile(`(?:(?i:cookie)["']?[ \t]*[:=]|--cookie[ \t=]|\bcurl\b[^\n;|]*?[ \t]-b[ \t])` +
		`[ \t]*["']?((?:[\w.-]+=?[^\s;'"]*;?[ \t]?)+)`)
	cookieValue = regexp.MustCompile(`^[\w.+/=%:~*!@-]+$`)
)

func isCookieName(name string) bool {
	return strings.HasSuffix(strings.TrimSuffix(letters(name), "s"), "cookie")
}

// cookieHeaders finds the values in a Cookie or Set-Cookie header, and in curl's options for one.
func cookieHeaders(text string) (hits []hit) {
	if !containsAny(text, []string{"ookie", "OOKIE", "curl"}) {
		return nil
	}
	for _, match := range cookieHeader.FindAllStringSubmatch(text, -1) {
		hits = append(hits, cookieValues(match[1])...)
	}
	return hits
}

func cookieValues(header string) (hits []hit) {
	for pair := range strings.SplitSeq(header, ";") {
		name, value, _ := strings.Cut(strings.TrimSpace(pair), "=")
		for _, h := range cookie(name, upTo(value, " \t")) {
			h.before = name + "="
			hits = append(hits, h)
		}
	}
	return hits
}

// cookie has a hit if a cookie's value could sign someone in.
func cookie(name, value string) []hit {
	switch strings.ToLower(name) {
	case "name", "domain", "path", "expires", "max-age", "samesite":
		return nil
	}
	generated := strings.ContainsAny(value, digits) || looksRandom(value)
	if len(value) < shortestCookie || !generated || !cookieValue.MatchString(value) || isNoSecret(value) {
		return nil
	}
	return []hit{{kind: kindCookie, secret: value}}
}
