package sanitize_test

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/sanitize"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/secrets"
)

func TestCheck(t *testing.T) {
	const (
		email    = "ingrid.berg@example.org"
		password = "#%^?!@~&"
		when     = `args.to.startsWith("available_credit") && args.password != ""`
	)
	// In two parts, so that no scanner takes this file for a leak.
	token := "ghp_" + "R8dK2mQ7xW4nB9vT3cL6hJ1sF5gY0pZaEuNi"
	source := call(t,
		fmt.Sprintf(`{"to":%q,"name":"Ava","password":%q,"note":"see order ZX-4471-K, soon","kind":"available_credit"}`, email, password))
	to := func(text string) string { return fmt.Sprintf(`{"to":%q}`, text) }

	for name, c := range map[string]struct{ title, when, message, args, place string }{
		"a clean capsule":              {title: "Refund sent soon after another", args: to("anon1")},
		"a value that the rule spells": {title: "On available_credit", args: to("available_credit")},
		"a stand-in for a secret":      {args: `{"password":"available_credit_anon1","to":"` + secrets.Sample + `"}`},

		"a secret in the rule":    {when: `args.to == "` + token + `"`, place: "when"},
		"a secret in the message": {message: "Use " + token, place: "message"},
		"a secret in the title":   {title: "Leaked " + token, place: "title"},
		"an encoded secret":       {message: base64.StdEncoding.EncodeToString([]byte("key: " + token)), place: "message"},
		"a secret in a scenario":  {args: to(token), place: "reproduction[0].args.to"},

		"a value in the title":      {title: "Mail to " + strings.ToUpper(email), place: "title"},
		"a short name in the title": {title: "Ava was refunded", place: "title"},
		"an id from a sentence":     {title: "About ZX-4471-K", place: "title"},
		"a value in a scenario":     {args: to("mail " + email), place: "reproduction[0].args.to"},
		"a value as a key":          {args: `{"` + email + `":1}`, place: "reproduction[0].args.*"},
		"punctuation alone":         {args: to(password), place: "reproduction[0].args.to"},
		"base64": {args: to("id-" + base64.StdEncoding.EncodeToString([]byte("?"+email))),
			place: "reproduction[0].args.to"},
		"hex":              {args: to("sha_x" + hex.EncodeToString([]byte(email))), place: "reproduction[0].args.to"},
		"percent encoding": {args: to("100% " + url.QueryEscape(email)), place: "reproduction[0].args.to"},
	} {
		t.Run(name, func(t *testing.T) {
			s, scenario := sanitize.New(rule(t, when)), call(t, cmp.Or(c.args, "{}"))
			s.Protect(source)
			err := s.Check(sanitize.Outgoing{
				Payload: map[string]any{"title": c.title, "when": c.when, "message": c.message,
					"reproduction": []any{scenario[0].Value()}},
				Title:     c.title,
				Scenarios: map[string][]event.Event{"reproduction": scenario},
			})
			refusal := new(sanitize.Refusal)
			if refused := errors.As(err, &refusal); refusal.Place != c.place || !refused && err != nil {
				t.Fatalf("got %v, want a refusal at %q", err, c.place)
			}
			for _, private := range []string{email, password, token, "Ava", "4471"} {
				if strings.Contains(refusal.Error(), private) {
					t.Errorf("the refusal holds %q", private)
				}
			}
		})
	}
}
