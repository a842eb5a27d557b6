package settings

import (
	"context"
	"os"
	"slices"
	"time"
)

// A Source is a kind of place in which a setting is given.
type Source string

// The sources. Each overrides those before it.
const (
	Default     Source = "default"
	File        Source = "file"
	Environment Source = "environment"
	Flag        Source = "flag"
)

// A Report has the settings in effect, with no secret among them.
type Report struct {
	Data string `json:"data"`
	// File is empty if there was none to read.
	File     string    `json:"file"`
	Read     time.Time `json:"read"`
	Settings []Entry   `json:"settings"`
}

// An Entry is one setting, and where it came from.
type Entry struct {
	Key string `json:"key"`
	// Value is nil if nothing sets it.
	Value  any    `json:"value"`
	Source Source `json:"source"`
	// From is the file and line, the variable or the flag.
	From string `json:"from,omitempty"`
}

func (r Report) entry(name string) Entry {
	return r.Settings[slices.IndexFunc(r.Settings, func(e Entry) bool { return e.Key == name })]
}

// Outdated reports whether a file was saved after these settings were read.
func (r Report) Outdated(file string) bool {
	info, err := os.Stat(file)
	return err == nil && info.ModTime().After(r.Read)
}

type contextKey struct{}

// NewContext carries a report to the node that is started with ctx. It goes this way
// since only the command has one, and node.Config is for any program.
func NewContext(ctx context.Context, r Report) context.Context {
	return context.WithValue(ctx, contextKey{}, &r)
}

// FromContext returns that report, or nil.
func FromContext(ctx context.Context) *Report {
	r, _ := ctx.Value(contextKey{}).(*Report)
	return r
}
