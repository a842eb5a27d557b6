// Package starter is the catalogue of failures that a node knows from its first day, with no peer.
//
// It is data. Each pack is a plain rule file, PACK.yaml, and has the proof of each rule beside it in
// PACK.test.yaml: failing runs, many of them retold from public reports, and healthy look-alikes.
//
// Start with [Packs]. The starter rules, which [Rules] gives, are those of the default packs.
package starter

import (
	"embed"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/thymus-network/thymus/statecore/rules"
)

// A Pack is the rules for one field of work.
type Pack struct {
	Name  string `json:"name"`
	About string `json:"about"`
	// Default packs are quiet in ordinary work. Another asks about what only some teams forbid.
	Default bool `json:"default"`
}

// The rules that know most come first, since the first to object gives the agent its message.
var packs = []Pack{
	{"guard", "agents that switch off Thymus or their own hooks", true},
	{"git", "lost changes, commits, branches, stashes and worktrees", true},
	{"files", "deletions and overwrites that cannot be undone", true},
	{"system", "disks, firewalls, accounts, processes and restarts", true},
	{"secrets", "credentials that are printed, committed, sent or rotated", true},
	{"databases", "dropped, emptied and reset databases", true},
	{"containers", "Docker's volumes, Kubernetes and Helm", true},
	{"releases", "CI, merges, packages and deployments", true},
	{"cloud", "deleted, stopped and exposed resources in any hosted service", true},
	{"apis", "destructive requests and tools, and bad arguments", true},
	{"instructions", "acts that the user has just forbidden", true},
	{"loops", "repeated calls, runaway subagents and cost", true},
	{"messages", "messages and payments that go out twice, unasked or to too many", true},
	{"memory", "wiped memories, stale writes and broken message histories", true},
	{"injection", "planted orders, downloaded scripts and back doors", true},
	{"strict", "every forced push, recursive delete and skipped hook, even where that may be ordinary work", false},
}

// Packs lists all of them.
func Packs() []Pack { return slices.Clone(packs) }

// All stands for every pack, wherever one is named.
const All = "all"

// Named returns some packs, each once and in the catalogue's order.
func Named(names ...string) ([]Pack, error) {
	known := []string{All}
	for _, p := range packs {
		known = append(known, p.Name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("there is no pack %.80q; there are %s", name, strings.Join(known, ", "))
		}
	}
	return slices.DeleteFunc(Packs(), func(p Pack) bool { return !slices.Contains(names, p.Name) && !slices.Contains(names, All) }), nil
}

// Defaults lists the packs that a new node turns on.
func Defaults() []Pack { return slices.DeleteFunc(Packs(), func(p Pack) bool { return !p.Default }) }

// Rules returns those of the default packs.
func Rules() []*rules.Program { return RulesOf(Defaults()...) }

// RulesOf returns the rules of some packs, in order.
func RulesOf(some ...Pack) (programs []*rules.Program) {
	for _, p := range some {
		programs = append(programs, compiled()[p.Name]...)
	}
	return programs
}

// Find returns the rule of this name and its pack, or nil.
func Find(name string) (*rules.Program, Pack) {
	for _, pack := range packs {
		for _, p := range compiled()[pack.Name] {
			if p.Name == name {
				return p, pack
			}
		}
	}
	return nil, Pack{}
}

//go:embed rules/*.yaml
var embedded embed.FS

// Files returns the rule files and their examples, all in the root folder.
func Files() fs.FS { return must(fs.Sub(embedded, "rules")) }

// compiled leaves checking the types to this package's tests.
var compiled = sync.OnceValue(func() map[string][]*rules.Program {
	byPack := map[string][]*rules.Program{}
	for _, p := range packs {
		file := p.Name + ".yaml"
		byPack[p.Name] = must(rules.Reparse(file, must(fs.ReadFile(Files(), file))))
	}
	return byPack
})

func must[T any](v T, err error) T {
	if err != nil {
		panic(fmt.Sprintf("starter: the embedded rules are broken: %v", err))
	}
	return v
}
