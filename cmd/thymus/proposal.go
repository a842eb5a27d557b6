package main

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/internal/base/userfile"
	"github.com/thymus-network/thymus/internal/incident"
	"github.com/thymus-network/thymus/internal/incident/author"
	"github.com/thymus-network/thymus/repro/learn"
	"github.com/thymus-network/thymus/repro/ruletest"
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

func saveRules(out userfile.Output, proposals []learn.Proposal) error {
	text, err := learn.File(proposals...)
	if out.Path == "" || err != nil {
		return err
	}
	out.Superseded = hasNoRules
	return out.Write(disk.Shared, disk.Bytes(text))
}

// hasNoRules reports whether a file is what is written when nothing was found.
func hasNoRules(file []byte) bool {
	none, err := learn.File()
	return err == nil && bytes.Equal(file, none)
}

// checkRulesOut fails early where the rules could not be written later. An author costs
// money and never answers the same twice, while the search may well repeat itself.
func checkRulesOut(out userfile.Output, by *author.Author) error {
	old, _ := textfile.Read(out.Path, rules.MaxFileSize) // if it cannot be read, it has no rules
	if hasNoRules(old) {
		return nil
	}
	if _, err := rules.Parse(out.Path, old); err == nil && by == nil {
		return nil
	}
	return out.CheckUnused()
}

// writeCandidates writes a rule file, and beside it the tests of those that have some on both sides.
func writeCandidates(out userfile.Output, candidates []incident.Candidate) error {
	var proposals []learn.Proposal
	var tests strings.Builder
	for _, c := range candidates {
		proposals = append(proposals, c.Proposal)
		tests.WriteString(ruletest.Document(c.Rule.Name, c.Tests))
	}
	if err := saveRules(out, proposals); err != nil || out.Path == "" || tests.Len() == 0 {
		return err
	}
	beside := userfile.Output{Path: strings.TrimSuffix(out.Path, filepath.Ext(out.Path)) + ".test.yaml", Force: out.Force}
	if err := beside.Write(disk.Shared, disk.Bytes([]byte(tests.String()))); err != nil {
		return fmt.Errorf("the rules are in %s, but their tests are not: %w", out.Path, err)
	}
	return nil
}
