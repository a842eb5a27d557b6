package feedcmd

import (
	"os"
	"os/exec"

	"github.com/thymus-network/thymus/internal/base/child"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/config/settings"
	"github.com/thymus-network/thymus/internal/operator/feed"
)

// UpdateInBackground starts 'feed update' if one is due and no node would do it. It is for a hook, so it
// never waits and never fails. An update that could not be started shows as an old time in status.
func UpdateInBackground(dir datadir.Dir) {
	files := feed.Files{Dir: dir}
	if dir == "" || !files.Any() {
		return
	}
	if running, ok := dir.Running(); ok && !running.Holder {
		return
	}
	config, err := settings.Load(string(dir), nil)
	if err != nil || !files.ClaimUpdate(config.FeedEvery) {
		return
	}
	if self, err := os.Executable(); err == nil {
		_ = child.Detach(exec.Command(self, "feed", "update", "--conditional", "--data", string(dir)))
	}
}
