package alerts

import (
	"testing"

	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/table"
)

func TestPagesOfAlertsGoPastALongSilence(t *testing.T) {
	store := testkit.Store(t, t.TempDir())
	testkit.OK(store.Update(t.Context(), func(tx *statecore.Tx) error {
		testkit.OK(Warn(tx, "feed", "just too old"))
		testkit.OK(Warn(tx, "feed", "just in reach"))
		for n := range maxScanned - 1 {
			testkit.OK(table.Log[int]("other").Add(tx, n))
		}
		return nil
	}))
	var pages [][]string
	testkit.OK(store.View(t.Context(), func(v statecore.View) error {
		for before := int64(0); before > 0 || pages == nil; {
			page, next, err := Latest(v, Subscription{}, before, 10)
			if err != nil {
				return err
			}
			var messages []string
			for _, a := range page {
				messages = append(messages, a.Message)
			}
			pages, before = append(pages, messages), next
		}
		return nil
	}))
	testkit.Equal(t, "the pages", pages, "[[just in reach] [just too old]]")
}
