package rulebook

import (
	"encoding/json"
	"testing"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/starter"
)

func TestANewReleaseUpdatesThePacksThatAreOn(t *testing.T) {
	ctx, store := t.Context(), testkit.Store(t, t.TempDir())
	s := immune.New(store, capsule.NewKey(), immune.Settings{})
	installed := func(name string) (statecore.Installed, bool) {
		r, err := statecore.Read(ctx, store, func(v statecore.View) (statecore.Installed, error) { return v.Rule("", name) })
		return r, err == nil
	}

	// The earlier release had few of these rules, and the operator has been at them.
	edited := testkit.Rule(`{name: git-stash-dropped, match: {tool: never}, action: watch}`).Rule
	fanOut, _ := starter.Find("subagent-fan-out")
	forcePush, _ := starter.Find("git-force-push")
	testkit.OK(store.Update(ctx, func(tx *statecore.Tx) error {
		for _, r := range []rules.Rule{edited, fanOut.Rule, forcePush.Rule} {
			testkit.OK(tx.SetRule(statecore.Installed{Rule: r}))
		}
		testkit.OK(tx.Tune("", fanOut.Rule, map[string]any{"limit": json.Number("20")}))
		testkit.OK(tx.RemoveRule("git-force-push"))
		testkit.OK(choices.Set(tx, "git", choice{On: true, Namespaces: []string{"laptop"}}))
		testkit.OK(choices.Set(tx, "loops", choice{On: true}))
		testkit.OK(choices.Set(tx, "cloud", choice{}))
		return editions.Set(tx, editionKey, starter.Edition()-1)
	}))

	testkit.OK(FollowRelease(ctx, store))
	added, _ := installed("git-discard-file")
	testkit.Equal(t, "a new rule's namespaces", added.Namespaces, []string{"laptop"})
	kept, _ := installed("git-stash-dropped")
	testkit.Equal(t, "the edited rule's action", kept.Action, rules.Watch)
	tuned, _ := installed("subagent-fan-out")
	testkit.Equal(t, "the tuned limit", tuned.Params["limit"], any(json.Number("20")))
	for _, name := range []string{"git-force-push", "destroy-infrastructure", "delete-home-or-root"} {
		_, found := installed(name)
		testkit.Equal(t, name, found, false)
	}

	// It happens once, and an earlier release leaves a later one's work alone.
	for _, edition := range []int{starter.Edition(), starter.Edition() + 1} {
		testkit.OK(store.Update(ctx, func(tx *statecore.Tx) error { return editions.Set(tx, editionKey, edition) }))
		testkit.Equal(t, "behind", testkit.Must(statecore.Read(ctx, store, isBehind)), false)
	}

	testkit.Must(Add(ctx, s, NewRules{Starter: true}))
	_, found := installed("destroy-infrastructure")
	testkit.Equal(t, "a pack that was turned off, after --starter", found, false)
}
