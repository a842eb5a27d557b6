package hooks

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore/event"
)

type Transcript struct {
	Path     string
	Modified time.Time
}

func WithTranscripts() []*Host { return hostsThat(func(h *Host) bool { return h.transcripts != "" }) }

// Transcripts finds the user's transcripts, newest first, and opens none.
func Transcripts() []Transcript { return transcriptsOf(WithTranscripts()...) }

func transcriptsOf(hosts ...*Host) (found []Transcript) {
	for _, h := range hosts {
		folder, err := h.userFolder()
		if err != nil || h.transcripts == "" {
			continue
		}
		// A folder that cannot be read has none to offer.
		roots, _ := fs.Glob(os.DirFS(folder), h.transcripts)
		for _, root := range roots {
			found = append(found, transcriptsIn(filepath.Join(folder, root))...)
		}
	}
	slices.SortStableFunc(found, func(a, b Transcript) int { return b.Modified.Compare(a.Modified) })
	return found
}

// transcriptName also matches the logs that Codex has compressed, and Gemini's older chats.
var transcriptName = regexp.MustCompile(`\.jsonl(\.zst)?$|(^|/)session-[^/]*\.json$`)

func transcriptsIn(root string) (found []Transcript) {
	_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, _ error) error {
		if transcriptName.MatchString(name) && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil && info.Size() > 0 {
				found = append(found, Transcript{filepath.Join(root, name), info.ModTime()})
			}
		}
		return nil
	})
	return found
}

// lastEvents reads at most so many bytes from the end of a transcript, and gives each call its result.
func lastEvents(path string, limit int64) (events []event.Event) {
	for run := range repro.Decode(path, bytes.NewReader(lastLines(path, limit))) {
		events = append(events, run.Events...)
	}
	return repro.WithResults(events)
}

// lastLines is empty for a file that cannot be read.
func lastLines(path string, limit int64) []byte {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	start := max(0, info.Size()-limit)
	tail, _ := io.ReadAll(io.NewSectionReader(f, start, limit))
	if start > 0 {
		_, tail, _ = bytes.Cut(tail, []byte("\n"))
	}
	return tail
}
