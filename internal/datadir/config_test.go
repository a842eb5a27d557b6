package datadir_test

import (
	"os"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/internal/datadir"
	"github.com/thymus-network/thymus/internal/testkit"
)

func config(dir datadir.Dir, text string) (datadir.Config, error) {
	testkit.OK(os.WriteFile(dir.Path("config.yaml"), []byte(text), 0o600))
	return dir.Config()
}

func TestAnAliasStandsForItsValue(t *testing.T) {
	c := testkit.Must(config(datadir.Dir(t.TempDir()), "min_events: &9 3\nquorum: *9\nscrub_every: &t 1h\nretest_budget: *t\npeers: &p a\nvia: *p"))
	testkit.Equal(t, "settings", []any{c.Quorum, c.RetestBudget, c.Relays}, "[3 1h0m0s [a]]")
}

func FuzzConfig(f *testing.F) {
	f.Add("\ufeffListen: 127.0.0.1:0\r\nmdns: true\npeers: [a, b]\nmin-events: &n 3\nquorum: *n\n---\nretest_budget: 1d2h\nsign_off: []")
	f.Add(`{"stranger_disk_mib": 2147483647, "snapshot_every": "off", "snapshot_env": "A*", "local_tests": "x", "snapshot_on_violation": false}`)
	dir := datadir.Dir(f.TempDir())
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(strings.ToLower(text), "mirror") {
			t.Skip("it could name any folder or bucket")
		}
		c, err := config(dir, text)
		if err != nil {
			testkit.WantError(t, err, "config.yaml")
		} else if min(c.MinEvents, c.Quorum, c.StormRuns, c.StrangerRules) < 0 || c.StrangerBytes < 0 || c.RetestBudget < 0 || c.Attest && len(c.SignOff) > 0 {
			t.Errorf("accepted %+v", c)
		}
	})
}
