package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/thymus-network/thymus/internal/disk"
	"github.com/thymus-network/thymus/internal/incident"
	"github.com/thymus-network/thymus/internal/jsonv"
	"github.com/thymus-network/thymus/internal/ruletest"
	"github.com/thymus-network/thymus/internal/userfile"
	"github.com/thymus-network/thymus/repro/learn"
	"github.com/thymus-network/thymus/statecore/rules"
)

// printProposal shows all that a rule does, since a model's summary of it is only a claim.
func (a *app) printProposal(label string, p learn.Proposal) {
	a.out.Line("%s%s", label, p.Summary)
	a.out.Line("     name: %s (written by the %s)", p.Rule.Name, p.By)
	if p.By == learn.ByAuthor {
		a.out.Line("     match: %s", describeMatch(p.Rule.Match))
	}
	a.printCondition("     ", p.Rule)
	if p.By == learn.ByAuthor {
		a.printEffect("     ", p.Rule)
	}
	if p.Caution != "" {
		a.out.Line("   %s", p.Caution)
	}
}

func (a *app) printCondition(indent string, r rules.Rule) {
	// The lines of a part are set in, so that none can pose as another key.
	part := func(key, text string) { a.out.Block(indent, key+": "+strings.ReplaceAll(text, "\n", "\n    ")) }
	for _, name := range jsonv.Keys(r.Let) {
		part("let "+name, r.Let[name])
	}
	if r.Invariant != nil {
		part("invariant", compactJSON(r.Invariant))
	} else {
		part("when", cmp.Or(r.When, "always"))
	}
	if len(r.Params) > 0 {
		part("params", describeParams(r.Params))
	}
}

func (a *app) printEffect(indent string, r rules.Rule) {
	a.out.Line(indent+"action: %s", r.Action)
	if len(r.Patch) > 0 {
		a.out.Line(indent+"patch: %s", compactJSON(r.Patch))
	}
	if r.Message != "" {
		a.out.Line(indent+"message: %s", r.Message)
	}
}

func compactJSON(part any) string {
	encoded, _ := jsonv.Marshal(part) // it is of a rule that has compiled
	return string(encoded)
}

// mayWriteRules keeps a slip such as --out *.jsonl from replacing a trace.
func mayWriteRules(path string) error {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return nil //nolint:nilerr // there is nothing to lose, and writing will name any fault
	}
	if _, err := rules.Load(path); err != nil {
		return errors.New(path + " exists and is no rule file, so it was left alone; remove it, or choose another --out")
	}
	return nil
}

func writeRules(path string, proposals []learn.Proposal) error {
	text, err := learn.File(proposals...)
	if path == "" || err != nil {
		return err
	}
	return userfile.Write(path, disk.Shared, disk.Bytes(text))
}

// writeCandidates writes a rule file, and beside it the tests of those that have some on both sides.
func writeCandidates(path string, candidates []incident.Candidate) error {
	var proposals []learn.Proposal
	var tests strings.Builder
	for _, c := range candidates {
		proposals = append(proposals, c.Proposal)
		tests.WriteString(ruletest.Document(c.Rule.Name, c.Tests))
	}
	if err := writeRules(path, proposals); err != nil || path == "" || tests.Len() == 0 {
		return err
	}
	beside := strings.TrimSuffix(path, filepath.Ext(path)) + ".test.yaml"
	standing, err := os.ReadFile(beside)
	if err == nil && string(standing) != tests.String() {
		return fmt.Errorf("the rules are in %s, but %s has other tests, and was left alone; remove it, or choose another --out", path, beside)
	}
	return userfile.Write(beside, disk.Shared, disk.Bytes([]byte(tests.String())))
}
