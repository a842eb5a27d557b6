package repro_test

import (
	"fmt"
	"testing"

	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

func TestCallsThatAreNotKeptAreReadAgain(t *testing.T) {
	rule := testkit.Rule(`{name: r, match: {tool: refund}, when: 'across("refund", "id", args.id, "3s").exists(c, c.result == "done")'}`)
	var runs []event.Run
	byName, recalled := map[string]event.Run{}, 0
	for n, order := range []string{"a", "b", "a", "c", "c", "d", "e", "b", "e"} {
		run := testkit.Run(fmt.Sprint(n), event.OK, "op: message, role: user, text: hi",
			fmt.Sprintf("%s, ts: '2026-03-02T08:00:0%dZ'", testkit.Refund(order), n))
		runs, byName[run.Name] = append(runs, run), run
	}
	r := &repro.Replayer{Rules: rules.NewSet(nil, rule), MaxKept: 2, Recall: func(_, name string) (event.Run, error) {
		recalled++
		return byName[name], nil
	}}
	for _, run := range runs {
		r.Remember(run)
	}
	var hit []string
	for _, run := range runs {
		if len(testkit.Must(r.Replay(t.Context(), run))) > 0 {
			hit = append(hit, run.Name)
		}
	}
	testkit.Equal(t, "runs hit", hit, []string{"2", "4", "8"})
	testkit.Equal(t, "runs read again", recalled, 2)
}
