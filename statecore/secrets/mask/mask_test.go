package mask_test

import (
	"encoding/base64"
	"encoding/hex"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/secrets"
	"github.com/thymus-network/thymus/statecore/secrets/mask"
)

// The secrets are made up, and split so that no scanner takes this file for a leak.
const (
	token   = "ghp_" + "x7Kq2mVb9ZrT4nLw8YcD1fHs6JpA3eGu5RiO"
	keyLine = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7vX2kP9qLm3Zt"
	pem     = "-----BEGIN " + "PRIVATE KEY-----\n" + keyLine + "\n" + keyLine + "\n-----END " + "PRIVATE KEY-----"
)

var masker = mask.New([]byte("one key"))

type object = map[string]any

func masked(m *mask.Masker, args any) string {
	e, _ := m.Event(event.Event{Args: args})
	return string(jsonv.Encode(e.Args))
}

func TestSecretsGoAndTheRestStays(t *testing.T) {
	encoded := base64.StdEncoding.EncodeToString([]byte("export T=" + token))
	for name, c := range map[string]struct {
		args        any
		gone, stays string
	}{
		"in a command":      {object{"command": "curl -H 'Authorization: Bearer " + token + "' x; rm -rf ~"}, token, "' x; rm -rf ~"},
		"by its name":       {object{"password": "correcthorse", "note": "correcthorse battery"}, `"correcthorse"`, "correcthorse battery"},
		"in another field":  {object{"api_key": "a8Xk29Lm4Qz7Pw1R", "url": "/x/a8Xk29Lm4Qz7Pw1R/y"}, "a8Xk29Lm4Qz7Pw1R", "/y"},
		"as a key":          {object{token: object{"password": "correcthorse"}}, "horse", "password"},
		"in a URL":          {"psql postgres://postgres:postgres@db/postgres", ":postgres@", "@db/postgres"},
		"in base64":         {"echo " + encoded + " | base64 -d", encoded[12:40], "| base64 -d"},
		"in hex":            {[]any{"x " + hex.EncodeToString([]byte(token))}, hex.EncodeToString([]byte(token[4:20])), "x "},
		"a private key":     {object{"content": pem}, keyLine[20:40], "BEGIN"},
		"a command in keys": {strings.Replace(pem, "\n", "\nrm -rf ~\n", 1), keyLine[20:40], "rm -rf ~"},
	} {
		t.Run(name, func(t *testing.T) {
			before := string(jsonv.Encode(c.args))
			e, originals := masker.Event(event.Event{Args: c.args})
			got := string(jsonv.Encode(e.Args))
			if strings.Contains(got, c.gone) || !strings.Contains(got, c.stays) {
				t.Errorf("got %s", got)
			}
			if len(secrets.Scan(e.Args)) == 0 {
				t.Errorf("rules would find no secret in %s", got)
			}
			testkit.Equal(t, "masked twice", masked(masker, e.Args), got)
			testkit.Equal(t, "restored", string(jsonv.Encode(originals.Restore(e.Args))), before)
			testkit.Equal(t, "the caller's value", string(jsonv.Encode(c.args)), before)
		})
	}
}

func TestEveryFieldGetsTheSameStandIn(t *testing.T) {
	run := masker.Run(event.Run{Events: []event.Event{{Args: token, Result: token, Body: token},
		{Error: token, Text: token, Tags: map[string]string{"t": token}}}})
	a, b := run.Events[0], run.Events[1]
	for _, got := range []any{a.Args, a.Result, a.Body, b.Error, b.Text, b.Tags["t"]} {
		if got == token || got != a.Args {
			t.Errorf("got %v and %v", got, a.Args)
		}
	}
	if masked(mask.New([]byte("another key")), token) == masked(masker, token) {
		t.Error("the stand-in does not depend on the key")
	}
	if masked(masker, token[:len(token)-1]+"P") == masked(masker, token) {
		t.Error("two secrets share a stand-in")
	}
}

// Starter rules pass over secrets of under 12 or 16 characters, such as a local database's password.
func TestAStandInIsAsLongAsItsSecret(t *testing.T) {
	for password, want := range map[string]int{"abc": 11, "hunter2hunter": 13, strings.Repeat("ab3", 20): 32} {
		e, _ := masker.Event(event.Event{Text: "db://me:" + password + "@host"})
		testkit.Equal(t, password, len(secrets.Scan(e.Text)[0].Secret), want)
	}
}
