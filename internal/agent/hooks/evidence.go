package hooks

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules/effect"
)

// Settings cannot show that a host really calls its hook. So each call leaves a file, whose time says when, and which
// holds the error if there was one. Each prompt leaves another. The host's own transcripts say what there was to hear.

func traceFile(dir datadir.Dir, host *Host) string { return dir.Path("hook-" + host.Name + ".last") }
func promptFile(dir datadir.Dir, host *Host) string {
	return dir.Path("hook-" + host.Name + "-prompt.last")
}

func (h Hook) leaveTrace(host *Host, failure error) {
	var text []byte
	if failure != nil {
		text = []byte(failure.Error())
	}
	if h.Dir != "" {
		_ = os.WriteFile(traceFile(h.Dir, host), text, 0o600) // no call should fail for want of it
	}
}

func (h Hook) notePrompt(host *Host) {
	if h.Dir != "" {
		_ = os.WriteFile(promptFile(h.Dir, host), nil, 0o600) // the prompt itself is recorded
	}
}

// lastCall returns when a host last called its hook, and what went wrong, if anything.
func lastCall(dir datadir.Dir, host *Host) (at time.Time, failure string) {
	text, _ := textfile.Read(traceFile(dir, host), 64<<10) // the time alone is worth having
	return modified(traceFile(dir, host)), string(text)
}

// modified is zero for a file that is not there.
func modified(file string) time.Time {
	info, err := os.Stat(file)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

const (
	// promptLag is how long after its hook a host may write a prompt down.
	promptLag = 2 * time.Second
	// These limit the search for a session that was not judged: the newest transcripts, and the end of each in bytes.
	sessionsSearched = 10
	sessionTail      = 8 << 20
)

// unjudgedSession looks for a turn that the host has taken, with calls, since the hook was installed and last heard from it.
// That shows whatever keeps the hook from running, such as a flag, or a setting that Thymus does not know.
func (h *Host) unjudgedSession(s site, dir datadir.Dir) hindrance {
	times := []time.Time{s.lastCall, modified(promptFile(dir, h)).Add(promptLag), modified(s.hook.file)}
	since := slices.MaxFunc(times, time.Time.Compare)
	everywhere := s.hook.file == filepath.Join(s.userFolder, h.userFile)
	transcripts := transcriptsOf(h)
	for _, transcript := range transcripts[:min(len(transcripts), sessionsSearched)] {
		if !transcript.Modified.After(since) {
			break
		}
		call, found := callOfTurnAfter(lastEvents(transcript.Path, sessionTail), since)
		if found && (everywhere || within(s.project, call.Context.Cwd)) {
			began := call.Time.Local().Format(time.DateTime)
			return hindrance{
				fmt.Sprintf("a turn that began at %s made calls, and none reached the hook (%s)", began, transcript.Path),
				"restart " + h.Title + " with no flag that skips hooks, such as --bare, and mend any setting that it complains of; " +
					"this clears once a call is judged",
			}
		}
	}
	return hindrance{}
}

// callOfTurnAfter goes by the prompt's time, since some hosts date a call by its end, which may be long after its hook.
func callOfTurnAfter(events []event.Event, since time.Time) (call event.Event, found bool) {
	var prompted time.Time
	for _, e := range events {
		switch {
		case effect.UserWords(&e) != "":
			prompted = e.Time
		case e.Op == event.Call && prompted.After(since) && prompted.Before(time.Now()):
			e.Time = prompted
			return e, true
		}
	}
	return call, false
}
