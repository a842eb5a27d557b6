package hooks

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

type Transcript struct {
	Path     string
	Modified time.Time
}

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
