package alerts

import (
	"strings"
	"testing"
	"time"

	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/claim/claimstore"
)

func TestAnAgentsRefutationsCannotFloodTheAlerts(t *testing.T) {
	store, noon := testkit.Store(t, t.TempDir()), time.Date(2026, time.March, 2, 12, 0, 0, 0, time.UTC)
	var cursor int64
	refute := func(cause string, at time.Time) (told []string) {
		testkit.OK(store.Update(t.Context(), func(tx *statecore.Tx) error {
			for i := range 3 * claimAlertsInHour {
				testkit.OK(Refuted(tx, claimstore.Refutation{Namespace: strings.Repeat("n", i+1), Cause: cause, Time: at}))
			}
			return nil
		}))
		feed := testkit.Must(Subscribe(t.Context(), store, Subscription{After: cursor}))
		for _, alert := range testkit.Must(feed.Next(t.Context())) {
			told, cursor = append(told, alert.Message), alert.Seq
		}
		return told
	}
	for _, cause := range []string{"claim:unproved", "claim:consequence-failed"} {
		told := refute(cause, noon)
		testkit.Equal(t, cause, len(told), claimAlertsInHour)
		testkit.Equal(t, "the last says where the rest are", strings.Contains(told[len(told)-1], "thymus violations"), true)
		testkit.Equal(t, "within the hour", len(refute(cause, noon.Add(59*time.Minute))), 0)
		testkit.Equal(t, "after it", len(refute(cause, noon.Add(time.Hour))), claimAlertsInHour)
	}
	testkit.Equal(t, "the operator's own", len(refute("claim:challenge-upheld", noon)), 3*claimAlertsInHour)
}
