package rules_test

import (
	"testing"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore/rules"
)

func TestAliasesOfPaths(t *testing.T) {
	const nested = `args.flights.exists(f, f.flight_number == "X1")`
	for _, c := range []struct{ name, local, when, args string }{
		{"flights.flight_number", "flights.no", nested, `{flights: [{no: A2}, {no: X1}]}`},
		{"flights.flight_number", "legs.number", nested, `{legs: [{number: X1}]}`},
		{"flights.flight_number", "legs.flight_number", nested, `{legs: [{flight_number: X1}]}`},
		{"flights.flight_number", "legs.plane.no", nested, `{legs: [{plane: {no: X1}}]}`},
		{"a.b.c", "a.b.d", `args.a.b.c == 1`, `{a: {b: {d: 1}}}`},
		{"id", "order.id", `args.id == "A7"`, `{order: {id: A7}}`},
		{"method", "http.method", `args.method == "PUT"`, `{http.method: PUT}`},
	} {
		alias := rules.Alias{Kind: rules.ArgAlias, Name: c.name, Local: c.local, Tool: "book"}
		testkit.OK(alias.Validate())
		rule := testkit.Rule("name: r\nmatch: {tool: '*'}\nwhen: " + c.when)
		aliased, plain := rules.NewSet([]rules.Alias{alias}, rule), rules.NewSet(nil, rule)
		calls := testkit.Events("op: call, tool: book, args: "+c.args, "op: call, tool: other, args: "+c.args)

		testkit.Equal(t, c.local, aliased.Judge(calls[0], new(rules.Trail), nil).Action, rules.Deny)
		testkit.Equal(t, c.local+" of another tool", aliased.Judge(calls[1], new(rules.Trail), nil).Action, rules.Allow)
		testkit.Equal(t, c.local+" with no alias", plain.Judge(calls[0], new(rules.Trail), nil).Action, rules.Allow)
		testkit.Equal(t, c.local+" translated", plain.Judge(aliased.Translate(calls)[0], new(rules.Trail), nil).Action, rules.Deny)
	}
}

func TestPatchFollowsAnAliasOfAPath(t *testing.T) {
	rule := testkit.Rule(`
name: r
match: {tool: book}
when: args.flights.exists(f, f.seats > 2)
patch: {op: clamp, path: args.flights.*.seats, max: 2}`)
	set := rules.NewSet([]rules.Alias{{Kind: rules.ArgAlias, Name: "flights.seats", Local: "legs.places"}}, rule)
	d := set.Judge(testkit.Event(`op: call, tool: book, args: {legs: [{places: 9}]}`), new(rules.Trail), nil)
	testkit.Equal(t, "action", d.Action, rules.Patch)
	testkit.Equal(t, "args", string(jsonv.Encode(d.Event.Args)), `{"legs":[{"places":2}]}`)
}

func TestAliasThatCouldNotWorkIsRefused(t *testing.T) {
	for _, c := range []struct{ name, local, want string }{
		{"flights.flight_number", "no", "such as flights.no"},
		{"flights[0].number", "legs[0].no", "goes through lists"},
		{"flights..number", "legs..no", "a path such as"},
		{"args.id", "args.order_id", `leave out "args."`},
	} {
		testkit.WantError(t, rules.Alias{Kind: rules.ArgAlias, Name: c.name, Local: c.local}.Validate(), c.want)
	}
}
