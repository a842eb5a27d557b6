// Package settings reads a node's settings. Flags override the environment,
// which overrides the one file, which overrides the defaults.
package settings

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"github.com/thymus-network/thymus/statecore/snapshot"
)

type Settings struct {
	Listen, GRPC       string
	AgentToken         string
	Keys               struct{ ActiveID, Active, NextID, Next, Region string }
	TLS                struct{ Cert, Key, ClientCA string }
	P2P, Peers, Relays []string
	MDNS, DHT, Relay   bool

	// These are for the immune cycle, and mean what those of immune.Settings do.
	AutoPublish, Attest                   bool
	PublishTo, SignOff                    []string
	Quorum, DailyEnforcements, StormRuns  int
	StrangerMiB, StrangerRules, MinEvents int
	RetestBudget                          time.Duration
	LocalTests                            string

	Snapshots snapshot.Policy
	// Author writes rules for incident and learn, where they are given none.
	Author string

	// Report says where each came from.
	Report Report
}

// A value is what one source says of one key.
type value struct {
	texts  []string
	source Source
	// from is the file and line, the variable or the flag.
	from string
}

// Load reads the settings for a data directory. Commands read them as the node
// does, so a retest is the same with or without one. flags may be nil, or have those of [AddFlags].
func Load(dir string, flags *pflag.FlagSet) (*Settings, error) {
	if err := applyEnvFile(flags); err != nil {
		return nil, err
	}
	absolute, _ := filepath.Abs(dir) // it is only shown
	s := &Settings{Report: Report{Data: absolute, Read: time.Now().UTC()}}
	keys := s.keys()
	inFile, err := s.readFile(dir, keys)
	if err != nil {
		return nil, err
	}
	for _, k := range keys {
		entry := Entry{Key: k.name, Source: Default}
		// What is overridden is checked too, or it would fail only once the override is gone.
		for _, v := range []*value{k.byDefault(), inFile[k.name], k.inEnvironment(), k.inFlags(flags)} {
			if v == nil {
				continue
			}
			if entry.Value, err = k.kind.set(v.texts); err != nil {
				if v.from == "--"+k.name {
					return nil, fmt.Errorf("%s: %w", v.from, err)
				}
				return nil, fmt.Errorf("%s: %s: %w", v.from, k.name, err)
			}
			entry.Source, entry.From = v.source, v.from
		}
		s.Report.Settings = append(s.Report.Settings, entry)
	}
	if s.Attest && len(s.SignOff) > 0 {
		return nil, fmt.Errorf("%s: attest publishes unasked, which sign_off (%s) rules out; drop one of them",
			s.Report.entry("attest").From, s.Report.entry("sign_off").From)
	}
	return s, nil
}

func (k key) byDefault() *value {
	if k.usual == "" {
		return nil
	}
	return &value{texts: []string{k.usual}, source: Default}
}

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

func FromContext(ctx context.Context) *Report {
	r, _ := ctx.Value(contextKey{}).(*Report)
	return r
}
