// Package ruletest tries rule files on the examples that lie beside them:
// NAME.yaml on NAME.test.yaml.
package ruletest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/internal/base/yamlv"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/temporal/monitor"
)

var extensions = []string{".yaml", ".yml", ".json"}

// A Result is one example of one rule, or a rule that has none.
type Result struct {
	File    string `json:"file"`
	Line    int    `json:"line,omitempty"`
	Rule    string `json:"rule"`
	Example string `json:"example,omitempty"`
	OK      bool   `json:"ok"`
	Problem string `json:"problem,omitempty"`
}

func (x Example) Result(p *rules.Program) Result {
	r := Result{Line: x.Line, Rule: p.Name, Example: x.Name, OK: true}
	if err := x.Check(p); err != nil {
		r.OK, r.Problem = false, err.Error()
	}
	return r
}

// Path tests a rule file, or all those under a directory.
func Path(name string) ([]Result, error) {
	info, err := os.Stat(name)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return FS(os.DirFS(name), name)
	}
	t := tester{os.DirFS(filepath.Dir(name)), filepath.Dir(name)}
	file := filepath.Base(name)
	if stem, isTest := strings.CutSuffix(stemOf(file), ".test"); isTest {
		file = t.find(stem)
		if file == "" {
			return nil, fmt.Errorf("%s has no rule file %s.yaml beside it", name, stem)
		}
	}
	return t.test(file)
}

// FS tests the rule files in fsys, and names them as under dir.
func FS(fsys fs.FS, dir string) (results []Result, _ error) {
	t := tester{fsys, dir}
	err := fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		stem, isTest := strings.CutSuffix(stemOf(name), ".test")
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case entry.IsDir() || !slices.Contains(extensions, strings.ToLower(path.Ext(name))):
		case isTest && t.find(stem) == "":
			return fmt.Errorf("%s has no rule file beside it", t.shown(name))
		case !isTest:
			more, err := t.test(name)
			results = append(results, more...)
			return err
		}
		return nil
	})
	if err == nil && len(results) == 0 {
		err = fmt.Errorf("there are no rule files in %s", dir)
	}
	return results, err
}

func stemOf(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }

type tester struct {
	fsys fs.FS
	dir  string
}

func (t tester) shown(name string) string { return filepath.Join(t.dir, filepath.FromSlash(name)) }

// find returns the file with this stem and a known extension, or "".
func (t tester) find(stem string) string {
	for _, ext := range extensions {
		for _, name := range []string{stem + ext, stem + strings.ToUpper(ext)} {
			if _, err := fs.Stat(t.fsys, name); err == nil {
				return name
			}
		}
	}
	return ""
}

func read[T any](t tester, name string, parse func(string, []byte) (T, error)) (parsed T, _ error) {
	f, err := t.fsys.Open(name)
	if err != nil {
		return parsed, err
	}
	defer f.Close()
	data, err := textfile.Take(f, rules.MaxFileSize)
	if err != nil {
		return parsed, err
	}
	if len(data) > rules.MaxFileSize {
		return parsed, fmt.Errorf("%s is larger than the limit of %d MiB", t.shown(name), rules.MaxFileSize>>20)
	}
	return parse(t.shown(name), data)
}

func (t tester) test(ruleFile string) (results []Result, _ error) {
	programs, err := read(t, ruleFile, rules.Parse)
	if err != nil {
		return nil, err
	}
	var examples []Example
	exampleFile := t.find(stemOf(ruleFile) + ".test")
	if exampleFile != "" {
		if examples, err = read(t, exampleFile, ParseExamples); err != nil {
			return nil, err
		}
	}
	tried := map[string]bool{}
	for _, x := range examples {
		i := slices.IndexFunc(programs, func(p *rules.Program) bool { return p.Name == x.Rule || x.Rule == "" && len(programs) == 1 })
		if i < 0 {
			return nil, fmt.Errorf("%s:%d: \"rule\" must name one of the rules in %s", t.shown(exampleFile), x.Line, t.shown(ruleFile))
		}
		r := x.Result(programs[i])
		r.File = t.shown(exampleFile)
		results = append(results, r)
		tried[r.Rule] = true
	}
	for _, p := range programs {
		if !tried[p.Name] {
			problem := "it has no examples in " + path.Base(stemOf(ruleFile)) + ".test.yaml"
			results = append(results, Result{File: t.shown(ruleFile), Rule: p.Name, Problem: problem})
		}
	}
	return results, nil
}

// An Example is a scenario that shows what a rule is for.
type Example struct {
	Rule string `json:"-"` // empty if the file names none
	Name string `json:"name"`
	Line int    `json:"-"`
	// Failing means that the rule must object to the last event. Otherwise it
	// must leave every event alone.
	Failing bool          `json:"failing"`
	Events  []event.Event `json:"events"`
}

// ParseExamples reads YAML or JSON documents with the keys rule, failing and
// healthy. Its errors read "name:line: cause".
func ParseExamples(name string, data []byte) ([]Example, error) {
	roots, err := yamlv.Documents(data)
	var r exampleReader
	for _, root := range roots {
		if err == nil {
			err = r.document(root)
		}
	}
	if err == nil && len(r.examples) == 0 {
		err = errors.New("there are no examples in this file")
	}
	if err != nil {
		return nil, yamlv.InFile(name, err)
	}
	return r.examples, nil
}

type exampleReader struct {
	values   yamlv.Converter
	examples []Example
}

func (r *exampleReader) document(root *yaml.Node) error {
	if err := r.values.Inline(root); err != nil {
		return err
	}
	for _, side := range sides {
		if list := yamlv.Member(root, side); list == root || list.Kind != yaml.SequenceNode || len(list.Content) == 0 {
			return yamlv.Errorf(list, "%q must list at least one example; a rule needs both sides", side)
		}
	}
	return r.read(root)
}

var sides = []string{"failing", "healthy"}

// ReadExamples reads those that a mapping has, on either side. Its aliases must have been inlined.
func ReadExamples(root *yaml.Node) ([]Example, error) {
	var r exampleReader
	err := r.read(root)
	return r.examples, err
}

func (r *exampleReader) read(root *yaml.Node) error {
	var rule string
	if n := yamlv.Member(root, "rule"); n != root {
		rule = n.Value
	}
	for _, side := range sides {
		list := yamlv.Member(root, side)
		if list == root || len(list.Content) == 0 {
			continue
		}
		items := list.Content
		if first := items[0]; list.Kind != yaml.SequenceNode || yamlv.Member(first, "op") != first {
			items = []*yaml.Node{list} // one example, written by itself
		}
		for i, item := range items {
			example := Example{Rule: rule, Name: fmt.Sprint(side, " ", i+1), Line: item.Line, Failing: side == "failing"}
			if n := yamlv.Member(item, "name"); n != item {
				example.Name = n.Value
			}
			var err error
			if example.Events, err = r.events(yamlv.Member(item, "events")); err != nil {
				return err
			}
			r.examples = append(r.examples, example)
		}
	}
	return nil
}

func (r *exampleReader) events(list *yaml.Node) (events []event.Event, _ error) {
	if list.Kind != yaml.SequenceNode || len(list.Content) == 0 {
		return nil, yamlv.Errorf(list, `an example is a list of events, or has one under "events"`)
	}
	for _, n := range list.Content {
		v, err := r.values.Value(n)
		if err != nil {
			return nil, err
		}
		e, err := event.FromValue(v)
		if err != nil {
			return nil, &yamlv.Error{Line: n.Line, Err: err}
		}
		events = append(events, e)
	}
	return events, nil
}

// Check returns nil if p treats the example as it should, and otherwise says how it does not.
func (x Example) Check(p *rules.Program) error {
	if p.Property != nil {
		return x.checkTrace(p)
	}
	steps := repro.Play(rules.NewSet(nil, p), x.Events)
	for _, step := range steps {
		switch hit := step.Decision.Hits[0]; {
		case hit.Err != nil:
			return fmt.Errorf("event %d could not be evaluated: %w", step.Index, hit.Err)
		case !x.Failing:
			return fmt.Errorf("event %d was flagged (%s)", step.Index, hit.Action)
		case hit.Action != p.Action:
			return fmt.Errorf("event %d still matched after its patch", step.Index)
		}
	}
	if !x.Failing || slices.ContainsFunc(steps, func(s repro.Step) bool { return s.Index == len(x.Events)-1 }) {
		return nil
	}
	switch why := repro.Explain(p, x.Events); {
	case !why.InScope:
		return errors.New("the last event is outside the rule's match")
	case why.Absent:
		return errors.New("the last event was let through, because a field that the rule reads is absent")
	}
	return errors.New("the last event was let through")
}

// checkTrace is Check for a temporal property, whose examples are whole traces.
func (x Example) checkTrace(p *rules.Program) error {
	played, err := monitor.Play(context.Background(), rules.NewSet(nil, p).Properties()[0], event.Run{Events: x.Events})
	for _, v := range played.Violations {
		if v.Err != nil || !x.Failing {
			return fmt.Errorf("at event %d, %s", v.At.Seq-1, v.Reason())
		}
	}
	switch {
	case played.Steps == 0:
		return errors.New("no event is in the property's scope")
	case x.Failing && len(played.Violations) == 0:
		return errors.New("the property holds")
	}
	return err
}

// Document writes a rule's examples as one document of an examples file. That
// takes both sides, so it is empty if one is missing.
func Document(rule string, examples []Example) string {
	type entry struct {
		Name   string        `json:"name"`
		Events []event.Event `json:"events"`
	}
	document := struct {
		Rule    string  `json:"rule"`
		Failing []entry `json:"failing"`
		Healthy []entry `json:"healthy"`
	}{Rule: rule}
	for _, x := range examples {
		if x.Failing {
			document.Failing = append(document.Failing, entry{x.Name, x.Events})
		} else {
			document.Healthy = append(document.Healthy, entry{x.Name, x.Events})
		}
	}
	if document.Failing == nil || document.Healthy == nil {
		return ""
	}
	return "---\n" + yamlv.Encode(document, term.Safe)
}
