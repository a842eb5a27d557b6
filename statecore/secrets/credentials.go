package secrets

import (
	"regexp"
	"slices"
	"strings"
)

// A role is what a name says about its value.
type role int

const (
	noRole       role = iota
	tokenRole         // perhaps a credential, so the value must look random
	keyRole           // certainly a credential, made by a machine
	passwordRole      // certainly a credential, perhaps made by a person
)

// roles go by how a name ends, once it is reduced to lower-case letters. That
// leaves out secret_ref, token_url and api_key_name. The first match counts.
var roles = []struct {
	role    role
	endings []string
}{
	{passwordRole, []string{"password", "passwd", "passphrase", "pwd", "dbpass", "smtppass", "userpass", "adminpass"}},
	{keyRole, []string{
		"secret", "authorization", "apikey", "accesskey", "secretkey", "secretkeybase", "privatekey", "signingkey",
		"encryptionkey", "masterkey", "accountkey", "authkey", "subscriptionkey",
		"accesstoken", "refreshtoken", "authtoken", "apitoken", "bearertoken", "sessiontoken",
	}},
	{tokenRole, []string{"token", "credential", "bearer"}},
}

// harmless are the words that make a token or a key a mere handle.
var harmless = []string{
	"page", "paging", "pagination", "next", "prev", "continuation", "cursor", "marker", "sync", "resume", "delta",
	"scroll", "idempoten", "dedup", "clienttoken", "request", "trace", "correlation", "cancel", "lock",
	"cache", "public", "primary", "foreign", "partition", "sort", "object", "row",
}

func roleOf(name string) role {
	const longestName = 100
	if len(name) > longestName {
		return noRole
	}
	name = strings.TrimSuffix(strings.TrimSuffix(letters(name), "value"), "s")
	for _, r := range roles {
		for _, ending := range r.endings {
			if !strings.HasSuffix(name, strings.TrimSuffix(ending, "s")) {
				continue
			}
			if r.role == tokenRole && containsAny(name, harmless) {
				return noRole
			}
			return r.role
		}
	}
	return noRole
}

// isGenericName reports whether name is one such as stripe_key. In JSON that is
// too often a map's or a file's key, but in text gitleaks has vetted the value.
func isGenericName(name string) bool {
	name = letters(name)
	hasEnding := func(ending string) bool { return strings.HasSuffix(name, ending) }
	return slices.ContainsFunc([]string{"key", "auth", "creds"}, hasEnding) && !containsAny(name, harmless)
}

// letters reduces X-Api-Key, apiKey and API_KEY_2 alike to apikey.
func letters(name string) string {
	return strings.Map(func(r rune) rune {
		if lower := r | 0x20; 'a' <= lower && lower <= 'z' {
			return lower
		}
		return -1
	}, name)
}

func containsAny(text string, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

const (
	minPassword   = 10 // shorter values are mostly words, codes and test data
	minKey        = 12
	maxCredential = 4 << 10

	digits = "0123456789"
)

var (
	uuid = regexp.MustCompile(`^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$`)

	// template matches $VAR, ${VAR}, $(cmd), {{var}}, {var}, <var>, %VAR%, %s and masks.
	template = regexp.MustCompile(`^\$\w+$|\$[{(]|\{\{|^\{|^<|^\[.*\]$|^%\w+%$|^%\(?\w*\)?[sv]$|\*\*\*|\.\.\.|…|•|[xX]{4}`)
	// reference matches the ways of saying where a secret is kept.
	reference = regexp.MustCompile(`^([a-z][a-z0-9+.-]*://|(arn|env|file|vault|ref|secret|ssm):|(~|\.{1,2})/|[A-Za-z]:\\|projects/)`)
	// identifier matches ENV_VAR, args.api_key and /run/secrets/db.
	identifier = regexp.MustCompile(`^([A-Z][A-Z0-9]*(_[A-Z0-9]+)+|[A-Za-z_]\w*(\.[A-Za-z_]\w*)+|(/[\w.-]+)+/?)$`)
	// label matches a word as a form shows it, and a name such as db-password-v2.
	label = regexp.MustCompile(`^[A-Z][a-z]+:?$|^[A-Za-z_-]*(?i:password|passwd|secret)[A-Za-z_-]*([_-]v?\d{1,2})?$`)

	placeholderWords = []string{
		"redacted", "changeme", "changeit", "replaceme", "placeholder", "example", "dummy", "your", "goeshere",
		"masked", "filtered", "undefined", "required", "notset",
	}
)

// credential returns the secret in value, if it is one for a name of this role.
func credential(r role, value string) (secret string, ok bool) {
	if r == noRole || len(value) > maxCredential {
		return "", false
	}
	secret = withoutScheme(strings.TrimSpace(value))
	if len(secret) < minPassword || !isOneASCIIWord(secret) || isPlaceholder(secret) || isReference(secret) {
		return "", false
	}
	switch {
	case r == passwordRole:
		return secret, !label.MatchString(secret) && !isExpression(secret)
	case uuid.MatchString(secret):
		return secret, r == keyRole
	}
	return secret, len(secret) >= minKey && !isExpression(secret) && looksRandom(secret)
}

// isWeakPassword takes what [credential] finds too short, and a phrase. A phrase that
// speaks of passwords is a form's label.
func isWeakPassword(name, value string) bool {
	const shortest, longest = 6, 100
	isPassword := strings.HasSuffix(letters(name), "password") || strings.HasSuffix(letters(name), "passphrase")
	if !isPassword || len(value) < shortest || len(value) > longest {
		return false
	}
	isLabel := label.MatchString(value) || strings.Contains(value, " ") && strings.Contains(strings.ToLower(value), "pass")
	isType := value == "string" || value == "optional"
	return !isLabel && !isType && !isPlaceholder(value) && !isReference(value) && !isExpression(value)
}

// withoutScheme drops the Bearer or Basic that starts an Authorization header.
func withoutScheme(value string) string {
	for _, scheme := range []string{"bearer ", "basic ", "token ", "apikey ", "bot "} {
		if len(value) > len(scheme) && strings.EqualFold(value[:len(scheme)], scheme) {
			return value[len(scheme):]
		}
	}
	return value
}

func isOneASCIIWord(value string) bool {
	return !strings.ContainsFunc(value, func(r rune) bool { return r <= ' ' || r > '~' })
}

func isPlaceholder(value string) bool {
	switch strings.ToLower(value) {
	case "password", "passwd", "pass", "pwd", "secret", "token":
		return true
	}
	return template.MatchString(value) || containsAny(letters(value), placeholderWords) ||
		value == "" || strings.Trim(value, value[:1]) == ""
}

func isNoSecret(value string) bool {
	return isPlaceholder(value) || strings.HasPrefix(value, standInPrefix)
}

func isReference(value string) bool {
	return reference.MatchString(value) || identifier.MatchString(value) && !looksRandom(value)
}

// isPattern reports whether value, cut from text, may be code or a regular
// expression.
func isPattern(value string) bool {
	return strings.ContainsAny(value, `\[](){}|`) || isExpression(value)
}

// isExpression is for a whole value, in which a password may have brackets of
// its own: only what is typical of a regular expression counts.
func isExpression(value string) bool {
	return containsAny(value, []string{".*", ".+", "]+", "]*", "]{", "(?", `\S`, `\w`, `\d`, ".{"})
}

// looksRandom tells generated text from words and numbers strung together, by
// how often the kind of character changes.
func looksRandom(value string) bool {
	changes, stretch, mixed := 0, 0, false
	for i, c := range []byte(value) {
		if !isAlphanumeric(c) {
			stretch, mixed = 0, false
			continue
		}
		stretch++
		if stretch == 1 {
			continue
		}
		startsWord := i+2 < len(value) && isLower(value[i+1]) && isLower(value[i+2])
		switch previous := value[i-1]; {
		case isDigit(c) != isDigit(previous):
			changes++
			mixed = true
		case isUpper(c) && isLower(previous) && !startsWord:
			changes++
		}
		if mixed && stretch >= 16 {
			return true
		}
	}
	return changes >= max(3, len(value)/10)
}

func isDigit(c byte) bool        { return '0' <= c && c <= '9' }
func isLower(c byte) bool        { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool        { return 'A' <= c && c <= 'Z' }
func isAlphanumeric(c byte) bool { return isDigit(c) || isLower(c) || isUpper(c) }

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
