package console

import (
	"html"
	"regexp"
	"testing"

	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/table"
)

func TestAnEmptyPageOfAlertsSpeaksOnlyForItself(t *testing.T) {
	d := newDesk(t, t.TempDir())
	testkit.OK(d.Store.Update(t.Context(), func(tx *statecore.Tx) error {
		for n := range 100_001 { // two pages' worth
			testkit.OK(table.Log[int]("other").Add(tx, n))
		}
		return alerts.Alarm(tx, "feed", "the only alert")
	}))
	next, said := regexp.MustCompile(`rel="next" href="([^"]*)"`), regexp.MustCompile(`the only alert|id="none"><h2>[^<]*`)
	var pages []string
	for link := []string{"", "alerts"}; link != nil; {
		page := d.page(t, html.UnescapeString(link[1]))
		pages = append(pages, said.FindString(page))
		link = next.FindStringSubmatch(page)
	}
	testkit.Equal(t, "pages", pages, []string{"the only alert", `id="none"><h2>None on this page`, `id="none"><h2>Nothing older`})
}
