package statecore_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/rules"
)

const password = "hunter2hunter"

func storeWith(t *testing.T, yaml ...string) *statecore.Store {
	s := testkit.Store(t, t.TempDir())
	testkit.OK(s.Update(t.Context(), func(tx *statecore.Tx) error {
		for _, text := range yaml {
			testkit.OK(tx.SetRule(statecore.Installed{Rule: testkit.Rule(text).Rule}))
		}
		return nil
	}))
	return s
}

func TestNoDoorStoresASecret(t *testing.T) {
	s, ctx := storeWith(t), t.Context()
	call := testkit.Event("run: r, op: call, tool: login, args: {password: " + password + "}")
	said := event.Event{Op: event.Message, Run: "r", Role: "user", Text: "Use DB_PASSWORD=" + password}

	seq := testkit.Must(s.Gate(ctx, "default", call)).Seq
	testkit.OK(s.Report(ctx, "default", seq, event.Event{Result: map[string]any{"password": password}}))
	testkit.Must(s.Gate(ctx, "default", said))
	testkit.Must(s.Attempt(ctx, "default", call))
	testkit.OK(s.Witness(ctx, "default", call, said))
	testkit.Must(s.Import(ctx, "default", event.Run{Name: "past", Events: []event.Event{call, said}}))
	permit := testkit.Must(s.Permit(ctx, "default", call, 0)).Permit
	testkit.Equal(t, "redeemed", testkit.Must(s.Redeem(ctx, "default", permit.Token, call)).Action, rules.Allow)

	testkit.Equal(t, "the secret is stored", stores(t, s, password), false)
	put := testkit.Must(s.Gate(ctx, "default", testkit.Event("op: put, type: vault, id: v, body: {password: "+password+"}")))
	testkit.Equal(t, "an object", put.Object.Body, "map[password:"+password+"]")
}

func TestTheToolGetsItsArgumentsAsTheyCame(t *testing.T) {
	s := storeWith(t, `{name: cap, match: {tool: pay}, when: args.cents > 100, patch: {op: clamp, path: args.cents, max: 100}}`,
		`{name: held, match: {tool: pay}, when: has(args.abroad), action: ask}`)
	sent := `{"cents":900,"password":"` + password + `"}`
	mended := strings.Replace(sent, "900", "100", 1)

	r := testkit.Must(s.Gate(t.Context(), "default",
		event.Event{Op: event.Call, Tool: "pay", Args: testkit.Must(jsonv.Decode([]byte(sent)))}))
	testkit.Equal(t, "an object", string(jsonv.Encode(r.Event.Args)), mended)
	r = testkit.Must(s.Gate(t.Context(), "default", event.Event{Op: event.Call, Tool: "pay", Args: sent}))
	testkit.Equal(t, "JSON text", r.Event.Args, mended)

	// After a wait, the secret can come only from the sender.
	call := testkit.Event("op: call, tool: pay, args: {abroad: true, cents: 900, password: " + password + "}")
	approved := testkit.Must(s.Approve(t.Context(), "default", testkit.Must(s.Gate(t.Context(), "default", call)).Seq))
	testkit.Equal(t, "with the call", testkit.Must(s.Unmask("default", approved, &call)).Event.Args,
		"map[abroad:true cents:100 password:"+password+"]")
	testkit.Equal(t, "without it", testkit.Must(s.Unmask("default", approved, nil)).Action, rules.Deny)
}

func TestMalformedCallsSwitchNoRuleOff(t *testing.T) {
	s := storeWith(t,
		`{name: large, match: {tool: pay}, when: args.cents > 10000, action: ask}`,
		`{name: cap, match: {tool: tip}, when: args.cents > 100, patch: {op: clamp, path: args.cents, max: 100}}`,
		`{name: look, match: {tool: quote}, when: args.cents > 100, action: watch}`,
		`{name: wipe, match: {tool: shell}, when: 'shell(args.command).exists(c, c.name == "wipe")'}`,
		testkit.RefundOnce)
	testkit.OK(s.Update(t.Context(), func(tx *statecore.Tx) error {
		adopted := testkit.Rule(`{name: theirs, match: {tool: lend}, when: args.cents > 100}`).Rule
		return tx.SetRule(statecore.Installed{Rule: adopted, Origin: rules.Origin{Capsule: "bafk"}})
	}))
	for _, c := range []struct {
		sent string
		want rules.Action
	}{
		{`"tool":"pay","args":{"cents":"999999"}`, rules.Ask},
		{`"tool":"tip","args":{"cents":"999999"}`, rules.Ask},
		{`"tool":"lend","args":{"cents":"999999"}`, rules.Ask},
		{`"tool":"quote","args":{"cents":"999999"}`, rules.Allow},
		{`"tool":"Bash","args":" {\"command\":\"wipe\"}"`, rules.Deny},
		{`"tool":"Bash","args":"{ wipe; }"`, rules.Deny},
		{`"tool":"Bash","args":"\"{\\\"command\\\":\\\"wipe\\\"}\""`, rules.Deny},
		{`"tool":"Bash","args":[{"command":"wipe"}]`, rules.Deny},
		{`"tool":"Bash","args":["wipe"]`, rules.Deny},
		{`"run_id":"r","tool":"refund","args":{"id":1},"result":"done"`, rules.Allow},
		{`"runId":"r","tool":"refund","args":{"id":1}`, rules.Deny},
	} {
		r := testkit.Must(s.Gate(t.Context(), "default", testkit.Must(event.Parse([]byte(`{"op":"call",`+c.sent+`}`)))))
		testkit.Equal(t, c.sent, r.Action, c.want)
		if r.Action == rules.Ask {
			testkit.Equal(t, c.sent+", once approved", testkit.Must(s.Approve(t.Context(), "default", r.Seq)).Action, rules.Allow)
		}
	}
	_, err := s.Gate(t.Context(), "default", event.Event{Op: event.Call, Tool: "Bash", Args: `{"command":"wipe"`})
	testkit.WantError(t, err, "JSON text that cannot be read")
}

func TestMaskingChangesNoRulesAnswer(t *testing.T) {
	const listed, other = "0xA0b86991c6218b36c1d19D4a2e9Eb0cE3606eB48", "0x6B175474E89094C44Da98b954EedeAC495271d0F"
	const issued = "tok_1NqX8s2eZvKYlo2C9fJ3"
	s := storeWith(t,
		`{name: listed, match: {tool: transfer}, when: 'args.token == "`+listed+`"'}`,
		`{name: unasked, match: {tool: swap}, when: '!said(args.token)'}`,
		`{name: unissued, match: {tool: charge}, when: '!calls("issue").exists(c, c.result.token == args.source)'}`,
		`{name: twice, match: {tool: redeem}, when: 'size(across("redeem", "token", args.token, "24h")) > 0'}`)
	for _, c := range []struct {
		fields string
		want   rules.Action
	}{
		{"run: a, op: call, tool: transfer, args: {token: '" + listed + "'}", rules.Deny},
		{"run: a, op: call, tool: transfer, args: {token: '" + other + "'}", rules.Allow},
		// The scanner finds it in the call, and not in the message.
		{"run: b, op: message, role: user, text: Buy five of " + other + ".", rules.Allow},
		{"run: b, op: call, tool: swap, args: {token: '" + other + "'}", rules.Allow},
		{"run: b, op: call, tool: swap, args: {token: " + issued + "}", rules.Deny},
		// It finds it in the result, and not in the call.
		{"run: c, op: call, tool: issue, result: {token: " + issued + "}", rules.Allow},
		{"run: c, op: call, tool: charge, args: {source: " + issued + "}", rules.Allow},
		// One run has it in clear, as an earlier release would have stored it, and the next does not.
		{"run: b, op: call, tool: redeem, args: {token: '" + other + "'}", rules.Allow},
		{"run: d, op: call, tool: redeem, args: {token: '" + other + "'}", rules.Deny},
	} {
		testkit.Equal(t, c.fields, testkit.Must(s.Gate(t.Context(), "default", testkit.Event(c.fields))).Action, c.want)
	}
	testkit.Equal(t, "the issued token is stored", stores(t, s, issued), false)
}

// stores reports whether a text is in any entry, or in any of a ledger's own files.
func stores(t *testing.T, s *statecore.Store, text string) bool {
	n := &node{Store: s, t: t, dir: s.Dir()}
	entries := query(n, func(r ledger.Reader) ([]ledger.Ref, error) {
		return r.EntriesMatching("", func(payload []byte) bool { return bytes.Contains(payload, []byte(text)) })
	})
	return len(entries)+len(n.filesWith(text)) > 0
}
