package author_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/internal/incident/author"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

const (
	rule  = "name: once\nmatch: {tool: pay}\nwhen: args.again\n"
	tests = "failing: [{name: f, events: [{op: call, tool: pay, args: {again: true}}]}]\n" +
		"healthy: [{name: h, events: [{op: call, tool: pay}]}]\n"
)

func fenced(text string) string { return "```yaml\n" + text + "```\n" }

func TestAnswersAsModelsGiveThem(t *testing.T) {
	for name, c := range map[string]struct{ answer, want string }{
		"bare":          {rule, "once 0"},
		"JSON":          {`{"name": "once", "match": {"tool": "pay"}}`, "once 0"},
		"between prose": {"Here it is:\n\n" + fenced(rule+tests) + "\nTry `thymus check`.\n```sh\nthymus check\n```\n", "once 2"},
		"tests apart":   {fenced(rule) + "And its tests:\n" + fenced("rule: once\n"+tests), "once 2"},
		"other fences":  {"~~~yaml\n" + rule + "~~~\n````\n" + tests + "````", "once 2"},
		"two documents": {rule + "---\n" + tests, "once 2"},
		"under keys": {
			`{"rule": {"name": "once", "match": {"tool": "pay"}}, ` +
				`"tests": {"healthy": [{"name": "h", "events": [{"op": "call", "tool": "x"}]}]}}`, "once 1",
		},
		"a list":               {"rules:\n- {name: a, match: {tool: x}}\n- {name: b, match: {tool: y}}\n", "a 0, b 0"},
		"a second thought":     {fenced(rule) + "Better:\n" + fenced(rule+tests), "once 2"},
		"from Windows":         {"\ufeff" + strings.ReplaceAll(fenced(rule+tests), "\n", "\r\n"), "once 2"},
		"inside a list's item": {"1. The rule:\n   " + strings.ReplaceAll(fenced(rule), "\n", "\n   "), "once 0"},
	} {
		drafts, err := author.Read(c.answer)
		var got []string
		for _, d := range drafts {
			got = append(got, fmt.Sprint(d.Name, " ", len(d.Tests)))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %v and %v, want %s", name, got, err, c.want)
		}
	}
}

func TestAnswersThatAreRefused(t *testing.T) {
	var many strings.Builder
	for i := range 17 {
		fmt.Fprintf(&many, "- {name: r%d, match: {tool: x}}\n", i)
	}
	for answer, want := range map[string]string{
		"":                                      "holds no rule",
		"I cannot help with that.":              "holds no rule",
		fenced(rule + "message: [\n"):           "not valid YAML",
		rule + "severity: high\n":               "severity",
		rule + "also_wrong: all\n":              "list of events' indexes",
		rule + "failing: [{name: f}]\n":         "the tests of once",
		many.String():                           "more than 16 rules",
		strings.Repeat("x", author.MaxAnswer+1): "limit of 1 MiB",
	} {
		_, err := author.Read(answer)
		testkit.WantError(t, err, want)
	}
}

// A model follows the example, so that must be a good answer.
func TestTheGuidesExamplePassesItsTests(t *testing.T) {
	d := testkit.Must(author.Read(author.Guide()))[0]
	testkit.Equal(t, "tests", len(d.Tests), 2)
	testkit.Equal(t, "faults", d.TestFaults(), "[]")
}

func TestARuleLosesThisMachinesServerName(t *testing.T) {
	run := testkit.Run("r", event.Failed, "op: call, tool: mcp__work-mail__get_draft", "op: call, tool: mcp__work-mail__send")
	written := testkit.Must(author.Read(`{name: n, match: {tool: mcp__work-mail__send}, ` +
		`when: 'size(calls("mcp__work-mail__get_draft")) > 0'}`))[0]
	portable := testkit.Must(written.Portable(run))
	testkit.Equal(t, "unfit", portable.Unfit(), "")
	for _, prefix := range []string{"mcp__gmail__", "mcp_outlook_", ""} {
		elsewhere := testkit.Events("op: call, tool: "+prefix+"get_draft", "op: call, tool: "+prefix+"send")
		testkit.Equal(t, prefix+" hits", len(repro.Play(rules.NewSet(nil, portable.Program), elsewhere)), 1)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(fenced(rule + tests))
	f.Add("rule: &a {match: {tool: x}, name: n}\ntests: *a\n")
	f.Fuzz(func(t *testing.T, answer string) {
		if drafts, err := author.Read(answer); (err == nil) == (len(drafts) == 0) {
			t.Errorf("got %d rules and %v", len(drafts), err)
		}
	})
}
