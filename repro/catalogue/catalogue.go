// Package catalogue shows the built-in rules as people browse them: each with its pack, the runs that prove it,
// and the public reports that those retell. Package starter has the rules alone, which is all that the gate needs.
package catalogue

import (
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"github.com/thymus-network/thymus/repro/ruletest"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/starter"
)

// An Entry is one kind of failure.
type Entry struct {
	Pack string `json:"pack"`
	// Description says what goes wrong, and the rule's message what to do instead.
	Description string             `json:"description"`
	Rule        rules.Rule         `json:"rule"`
	Examples    []ruletest.Example `json:"examples"`

	Program *rules.Program `json:"-"`
}

// Reports returns the failing examples that retell a public report.
func (e Entry) Reports() []ruletest.Example {
	return slices.DeleteFunc(slices.Clone(e.Examples), func(x ruletest.Example) bool { return x.Report == "" })
}

// Entries lists those of some packs, in order.
func Entries(packs ...starter.Pack) (all []Entry) {
	for _, pack := range packs {
		all = append(all, byPack()[pack.Name]()...)
	}
	return all
}

// Find returns the entry for the rule of this name.
func Find(name string) (_ Entry, found bool) {
	p, pack := starter.Find(name)
	if p == nil {
		return Entry{}, false
	}
	entries := Entries(pack)
	return entries[slices.IndexFunc(entries, func(e Entry) bool { return e.Program == p })], true
}

// byPack reads a pack's examples only when they are wanted.
var byPack = sync.OnceValue(func() map[string]func() []Entry {
	readers := map[string]func() []Entry{}
	for _, pack := range starter.Packs() {
		readers[pack.Name] = sync.OnceValue(func() []Entry {
			entries, err := read(pack)
			if err != nil {
				panic(fmt.Sprintf("catalogue: the embedded examples are broken: %v", err))
			}
			return entries
		})
	}
	return readers
})

func read(pack starter.Pack) (entries []Entry, _ error) {
	file := pack.Name + ".test.yaml"
	text, err := fs.ReadFile(starter.Files(), file)
	if err != nil {
		return nil, err
	}
	examples, err := ruletest.ParseExamples(file, text)
	for _, p := range starter.RulesOf(pack) {
		own := slices.DeleteFunc(slices.Clone(examples), func(x ruletest.Example) bool { return x.Rule != p.Name })
		entries = append(entries, Entry{Pack: pack.Name, Description: p.Labels.Description, Rule: p.Rule, Examples: own, Program: p})
	}
	return entries, err
}
