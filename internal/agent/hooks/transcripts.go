package hooks

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/thymus-network/thymus/internal/incident/dissent"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore/event"
)

// A Transcript is a file in which a host has recorded a session.
type Transcript struct {
	Path     string
	Modified time.Time
}

// WithTranscripts returns the hosts whose sessions can be read.
func WithTranscripts() []*Host { return hostsThat(func(h *Host) bool { return h.transcripts != "" }) }

// Transcripts finds the user's transcripts, newest first, and opens none.
func Transcripts() (found []Transcript) {
	for _, h := range WithTranscripts() {
		folder, err := h.userFolder()
		if err != nil {
			continue
		}
		root := filepath.Join(folder, h.transcripts)
		// A folder that cannot be read has none to offer.
		_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, _ error) error {
			if strings.HasSuffix(name, ".jsonl") && entry.Type().IsRegular() {
				if info, err := entry.Info(); err == nil && info.Size() > 0 {
					found = append(found, Transcript{filepath.Join(root, name), info.ModTime()})
				}
			}
			return nil
		})
	}
	slices.SortStableFunc(found, func(a, b Transcript) int { return b.Modified.Compare(a.Modified) })
	return found
}

// transcriptTail is how much of the end of a transcript is searched, in bytes.
const transcriptTail = 512 << 10

// refusals returns the calls that the user has lately refused or cut short, and the note of
// an interruption that has just happened. No hook fires for those, so they are taken
// from the host's transcript when the user next speaks.
func (p payload) refusals(run string) (found []event.Event) {
	events := repro.WithResults(lastEvents(p.text("transcript_path")))
	interruption := -1
	for i, e := range events {
		switch {
		case e.Op == event.Call && (dissent.Refused(&e) || dissent.Interrupted(&e)):
			// Codex gives its notice as a result, which would read as a success.
			notice, _ := e.Result.(string)
			found = append(found, event.Event{Op: event.Call, Run: run, Tool: e.Tool, CallID: e.CallID, Error: e.Error + notice})
		case dissent.Interrupted(&e):
			interruption = i
		case e.Op == event.Call || e.Role == "assistant" || dissent.Words(&e) != "" && e.Text != p.text("prompt"):
			interruption = -1
		}
	}
	if interruption >= 0 {
		note, _, _ := strings.Cut(events[interruption].Text, "\n")
		found = append(found, event.Event{Op: event.Message, Run: run, Role: "system", Text: note})
	}
	return found
}

// lastEvents reads the end of a transcript. One that cannot be read has none: the prompt matters more.
func lastEvents(path string) (events []event.Event) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	start := max(0, info.Size()-transcriptTail)
	tail, _ := io.ReadAll(io.NewSectionReader(f, start, transcriptTail))
	if start > 0 {
		_, tail, _ = bytes.Cut(tail, []byte("\n"))
	}
	for run := range repro.Decode(path, bytes.NewReader(tail)) {
		events = append(events, run.Events...)
	}
	return events
}
