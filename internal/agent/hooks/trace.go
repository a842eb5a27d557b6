package hooks

import (
	"os"
	"time"

	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/internal/config/datadir"
)

// Settings cannot show that a host really calls its hook. So each call leaves a
// file, whose time says when, and which holds the error if there was one.
func traceFile(dir datadir.Dir, host *Host) string { return dir.Path("hook-" + host.Name + ".last") }

func (h Hook) leaveTrace(host *Host, failure error) {
	var text []byte
	if failure != nil {
		text = []byte(failure.Error())
	}
	if h.Dir != "" {
		_ = os.WriteFile(traceFile(h.Dir, host), text, 0o600) // no call should fail for want of it
	}
}

// lastCall returns when a host last called its hook, and what went wrong, if anything.
func lastCall(dir datadir.Dir, host *Host) (at time.Time, failure string) {
	info, err := os.Stat(traceFile(dir, host))
	if err != nil {
		return time.Time{}, ""
	}
	text, _ := textfile.Read(traceFile(dir, host), 64<<10) // the time alone is worth having
	return info.ModTime(), string(text)
}
