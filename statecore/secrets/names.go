package secrets

import (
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
