// Package settings reads a node's settings. Flags override the environment,
// which overrides the one file, which overrides the defaults.
package settings

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"
	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/internal/base/userfile"
	"github.com/thymus-network/thymus/internal/base/yamlv"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

type Settings struct {
	Listen, GRPC       string
	PublicURL          string
	AgentToken         string
	Keys               struct{ ActiveID, Active, NextID, Next, Region string }
	TLS                struct{ Cert, Key, ClientCA string }
	P2P, Peers, Relays []string
	MDNS, DHT, Relay   bool
	// Database is the URL of PostgreSQL, or empty for SQLite. ProcessAddress is where the node's other processes reach this one.
	Database, ProcessAddress string
	// FeedEvery is the time between two updates of the feeds. It is negative for never.
	FeedEvery time.Duration
	// QuietAfter is how long a member may send nothing before its hub raises an alert. It is negative for never.
	QuietAfter time.Duration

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

const (
	// FileVariable names the file to read in place of the data directory's.
	FileVariable = "THYMUS_CONFIG"
	// FileName is the file's name in a data directory.
	FileName = "config.yaml"

	maxFile = 1 << 20
)

// Path returns the file that holds the settings for a data directory.
func Path(dir string) string {
	if named := os.Getenv(FileVariable); named != "" {
		return named
	}
	return filepath.Join(dir, FileName)
}

// readFile lets only the data directory's own file be missing: a mistyped path must not give the defaults.
func (s *Settings) readFile(dir string, keys []key) (map[string]*value, error) {
	name, named := Path(dir), os.Getenv(FileVariable) != ""
	if dir == "" && !named {
		return nil, nil
	}
	data, err := textfile.Read(name, maxFile)
	if _, noLink := os.Lstat(name); errors.Is(err, fs.ErrNotExist) && noLink != nil && !named {
		return nil, nil
	}
	if err != nil && named {
		return nil, fmt.Errorf("%w; check --config or %s", err, FileVariable)
	}
	if err != nil {
		return nil, err
	}
	if s.Report.File, err = filepath.Abs(name); err != nil {
		return nil, err
	}
	f := file{name: name, keys: keys, values: map[string]*value{}}
	roots, err := yamlv.Documents(data)
	if err != nil {
		return nil, yamlv.InFile(name, err)
	}
	for _, root := range roots {
		if err := f.read(root); err != nil {
			return nil, yamlv.InFile(name, err)
		}
	}
	return f.values, nil
}

type file struct {
	name    string
	keys    []key
	values  map[string]*value // nil for a key that is left empty
	aliases yamlv.Converter
}

func (f *file) read(root *yaml.Node) error {
	if root.Kind != yaml.MappingNode {
		return yamlv.Errorf(root, "settings are written as key: value")
	}
	// Converting finds what a bare decode lets by: repeated keys, tags, alias bombs.
	if err := f.aliases.Inline(root); err != nil {
		return err
	}
	for pair := range slices.Chunk(root.Content, 2) {
		name := strings.ReplaceAll(strings.ToLower(strings.TrimSpace(pair[0].Value)), "-", "_")
		i := slices.IndexFunc(f.keys, func(k key) bool { return k.name == name })
		if i < 0 {
			return yamlv.Errorf(pair[0], "%.40q is not a setting; %s", pair[0].Value, hint(name, f.keys))
		}
		if _, twice := f.values[name]; twice {
			return yamlv.Errorf(pair[0], "%s is set twice", name)
		}
		texts, err := f.texts(f.keys[i].kind, pair[1])
		if err != nil {
			return yamlv.Errorf(pair[1], "%s: %w", name, err)
		}
		f.values[name] = nil
		if texts != nil {
			f.values[name] = &value{texts: texts, source: File, from: fmt.Sprintf("%s:%d", f.name, pair[0].Line)}
		}
	}
	return nil
}

func (f *file) texts(k kind, n *yaml.Node) ([]string, error) {
	items := []*yaml.Node{n}
	if n.Tag == "!!null" {
		return nil, nil
	}
	if k.isList && n.Kind == yaml.SequenceNode {
		items = n.Content
	}
	texts := []string{}
	for _, item := range items {
		given := strings.TrimSpace(item.Value)
		switch {
		case item.Kind != yaml.ScalarNode && k.isList:
			return nil, errors.New("must be one value, or a list of plain values")
		case item.Kind != yaml.ScalarNode:
			return nil, errors.New("must be one plain value; put it in quotes if it has brackets or a colon")
		case k.isPath && given != "" && !filepath.IsAbs(given):
			given = filepath.Join(filepath.Dir(f.name), given)
		}
		texts = append(texts, given)
	}
	return texts, nil
}

func hint(name string, keys []key) string {
	if name == "data" || name == "data_dir" {
		return "give the data directory with --data or THYMUS_DATA"
	}
	if near, ok := nearest(name, keys); ok {
		return "did you mean " + near.name + "?"
	}
	var names []string
	for _, k := range keys {
		// As tls, token or tls_cert_path.
		if len(name) > 2 && strings.Contains(k.name, name) || strings.HasPrefix(name, k.name+"_") {
			names = append(names, k.name)
		}
	}
	if len(names) > 0 {
		return "did you mean " + strings.Join(names, " or ") + "?"
	}
	for _, k := range keys {
		names = append(names, k.name)
	}
	return "the settings are " + strings.Join(names, ", ")
}

// nearest returns the key of which a name is most likely a slip.
func nearest(name string, keys []key) (key, bool) {
	name = name[:min(len(name), 64)]
	distance := func(k key) int { return levenshtein.ComputeDistance(name, k.name) }
	near := slices.MinFunc(keys, func(a, b key) int { return distance(a) - distance(b) })
	return near, distance(near) <= (len(near.name)+3)/4
}

// Set writes one text setting into a data directory's file, and leaves every other line as it is.
func Set(dir string, name, value string) error {
	path := Path(dir)
	text, err := textfile.Read(path, maxFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	line := fmt.Appendf(nil, "%s: %s", name, jsonv.Encode(value))
	if standing := regexp.MustCompile(`(?mi)^` + regexp.QuoteMeta(name) + `:[^\r\n]*`); standing.Match(text) {
		text = standing.ReplaceAllLiteral(text, line)
	} else {
		text = fmt.Appendf(endedLine(text), "%s\n", line)
	}

	written, err := yamlv.Decode(text)
	if got, _ := jsonv.Get(written, name); err != nil || got != value {
		return fmt.Errorf("%s is laid out in a way that one line cannot change; add this yourself: %s", path, line)
	}
	_, err = userfile.Replace(path, text)
	return err
}

func endedLine(text []byte) []byte {
	if len(text) > 0 && text[len(text)-1] != '\n' {
		return append(text, '\n')
	}
	return text
}
