// Package mask takes the secrets out of events before they are stored. Under
// one key a secret always gets the same stand-in, which the secret scanner
// reports in its turn, so rules can still find a secret and follow it.
package mask

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/zeebo/blake3"

	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/secrets"
)

// A Masker is safe for concurrent use.
type Masker struct{ key [32]byte }

// New returns the masker for a key. Without the key, a stand-in is no help in
// guessing its secret.
func New(key []byte) *Masker {
	m := new(Masker)
	blake3.DeriveKey("thymus mask v1", key, m.key[:])
	return m
}

// Event returns e with stand-ins for the secrets in what it carries, which must
// be decoded JSON, and what they stand for. Masking twice is the same as once.
func (m *Masker) Event(e event.Event) (event.Event, Originals) {
	originals := Originals{}
	with := func(secret string) string {
		standIn := m.standIn(secret)
		originals[standIn] = secret
		return standIn
	}
	tags := map[string]any{}
	for key, value := range e.Tags {
		tags[key] = value
	}
	// Taken together, a secret that one field names is found in the others too.
	fields := secrets.Replace([]any{e.Args, e.Result, e.Body, e.Error, e.Text, tags, factTexts(e.Context)}, with).([]any)
	e.Context = withFactTexts(e.Context, fields[6])
	e.Args, e.Result, e.Body, e.Error, e.Text = fields[0], fields[1], fields[2], fields[3].(string), fields[4].(string)
	if len(tags) > 0 {
		e.Tags = map[string]string{}
		for key, value := range fields[5].(map[string]any) {
			e.Tags[key] = value.(string)
		}
	}
	return e, originals
}

// factTexts lists the texts among a context's facts.
func factTexts(c event.Context) (texts []any) {
	if c.Facts == nil {
		return nil
	}
	texts = []any{c.Facts.Branch, c.Facts.Remote}
	for _, file := range c.Facts.Files {
		texts = append(texts, file.Path)
	}
	for _, revision := range c.Facts.Revisions {
		texts = append(texts, revision.Name)
	}
	return texts
}

func withFactTexts(c event.Context, masked any) event.Context {
	if c.Facts == nil {
		return c
	}
	texts := masked.([]any)
	facts := *c.Facts
	facts.Branch, facts.Remote = texts[0].(string), texts[1].(string)
	facts.Files = slices.Clone(facts.Files)
	for i := range facts.Files {
		facts.Files[i].Path = texts[2+i].(string)
	}
	facts.Revisions = slices.Clone(facts.Revisions)
	for i := range facts.Revisions {
		facts.Revisions[i].Name = texts[2+len(facts.Files)+i].(string)
	}
	c.Facts = &facts
	return c
}

func (m *Masker) Text(text string) string {
	masked, _ := m.Event(event.Event{Text: text})
	return masked.Text
}

func (m *Masker) Run(run event.Run) event.Run {
	events := make([]event.Event, len(run.Events))
	for i, e := range run.Events {
		events[i], _ = m.Event(e)
	}
	run.Events = events
	return run
}

func (m *Masker) standIn(secret string) string {
	hash, _ := blake3.NewKeyed(m.key[:]) // the key has the right size
	_, _ = hash.WriteString(secret)      // hashing cannot fail
	return secrets.StandIn([32]byte(hash.Sum(nil)), secret)
}

// Originals are the secrets of one event, by stand-in.
type Originals map[string]string

// Restore puts the secrets back into v. Arguments that a rule has patched need
// it before they go to the tool.
func (o Originals) Restore(v any) any {
	if len(o) == 0 {
		return v
	}
	var pairs []string
	for standIn, secret := range o {
		pairs = append(pairs, standIn, secret)
	}
	back := strings.NewReplacer(pairs...)
	// Twice, because encoded text may have held a stand-in when it was replaced.
	return jsonv.MapStrings(v, func(_ jsonv.Path, text string) string { return back.Replace(back.Replace(text)) })
}

const (
	// KeyFile is in a data directory.
	KeyFile     = "mask.key"
	shortestKey = 16
)

// Open returns the masker of a data directory.
func Open(dir string) (*Masker, error) {
	key, err := Key(dir)
	if err != nil {
		return nil, err
	}
	return New(key), nil
}

// Key returns that of a data directory, which is made on first use.
func Key(dir string) ([]byte, error) {
	path := filepath.Join(dir, KeyFile)
	data, err := disk.ReadOrCreate(path, func() []byte { return []byte(rand.Text() + "\n") })
	if err != nil {
		return nil, err
	}
	key := bytes.TrimSpace(data)
	if len(key) < shortestKey {
		return nil, fmt.Errorf("%s holds fewer than %d characters; remove it to get a new key", path, shortestKey)
	}
	return key, nil
}

// Throwaway returns a masker for what is not stored, so that its stand-ins need match no others.
func Throwaway() *Masker { return New([]byte(rand.Text())) }

// shortestShared is the length from which a value means the same wherever it stands in
// a run. A shorter password may be a word, such as root.
const shortestShared = 12

// A Memory has the stand-ins that a run has had so far. The zero value is empty. It is safe for concurrent use.
type Memory struct {
	mu       sync.Mutex
	standIns map[string]bool
}

// Len only grows.
func (m *Memory) Len() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.standIns)
}

func (m *Memory) has(standIn string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.standIns[standIn]
}

// mayKnow reports whether a secret is new to the run as such, and could have stood in it in clear.
func (m *Memory) mayKnow(standIn, secret string) bool {
	return len(secret) >= shortestShared && !m.has(standIn)
}

// Note takes in the run's next event, as it is stored.
func (m *Memory) Note(e *event.Event) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, v := range jsonv.Walk(carried(e)) {
		text, _ := v.(string)
		for _, standIn := range secrets.StandIns(text) {
			if m.standIns == nil {
				m.standIns = map[string]bool{}
			}
			m.standIns[strings.Clone(standIn)] = true // or the whole text would stay alive
		}
	}
}

// Agree makes a masked event agree with its run. The scanner goes by a value's
// surroundings, so it may find it in one event and not in the next, and a rule would take
// the two for different values. So a value that the run has masked is masked here too.
// And one that is known, because the ledger has it in clear already, stays as it is.
func (m *Masker) Agree(e event.Event, originals Originals, run *Memory, known func(value string) bool) event.Event {
	inClear := Originals{}
	for standIn, secret := range originals {
		if run.mayKnow(standIn, secret) && known(secret) {
			inClear[standIn] = secret
		}
	}
	if len(inClear) > 0 {
		e = withCarried(e, inClear.Restore(carried(&e)))
	}
	if run.Len() == 0 {
		return e
	}

	asBefore := func(value string) string {
		if len(value) < shortestShared {
			return value
		}
		standIn := m.standIn(value)
		if !run.has(standIn) {
			return value
		}
		originals[standIn] = value
		return standIn
	}
	return withCarried(e, jsonv.MapStrings(carried(&e), func(_ jsonv.Path, text string) string {
		return longWord.ReplaceAllStringFunc(asBefore(text), asBefore)
	}))
}

var longWord = regexp.MustCompile(`[\w+/~-][\w+/~.-]{10,}[\w+/~-]=*`)

// carried returns the parts of a call, a result or a message that are masked.
func carried(e *event.Event) any {
	return []any{e.Args, e.Result, e.Error, e.Text, factTexts(e.Context)}
}

func withCarried(e event.Event, carried any) event.Event {
	parts := carried.([]any)
	e.Args, e.Result, e.Error, e.Text = parts[0], parts[1], parts[2].(string), parts[3].(string)
	e.Context = withFactTexts(e.Context, parts[4])
	return e
}
