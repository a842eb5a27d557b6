// Package ruletest tries rule files on the examples that lie beside them:
// NAME.yaml on NAME.test.yaml.
package ruletest

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/statecore/rules"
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

// An Entry is a rule, and the examples that lie beside its file.
type Entry struct {
	*rules.Program
	Examples []Example
	// File has the examples or, if there are none, the rule.
	File string
}

// Test tries each rule on its examples. It is a failure to have none.
func Test(entries []Entry) (results []Result) {
	for _, e := range entries {
		if len(e.Examples) == 0 {
			problem := "it has no examples in " + stemOf(filepath.Base(e.File)) + ".test.yaml"
			results = append(results, Result{File: e.File, Rule: e.Name, Problem: problem})
		}
		for _, x := range e.Examples {
			r := x.Result(e.Program)
			r.File = e.File
			results = append(results, r)
		}
	}
	return results
}

// Load reads rule files, or all those under directories.
func Load(paths ...string) (entries []Entry, _ error) {
	for _, name := range paths {
		more, err := load(name)
		if err != nil {
			return nil, err
		}
		entries = append(entries, more...)
	}
	return entries, nil
}

func load(name string) ([]Entry, error) {
	info, err := os.Stat(name)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return LoadFS(os.DirFS(name), name)
	}
	t := folder{os.DirFS(filepath.Dir(name)), filepath.Dir(name)}
	file := filepath.Base(name)
	if stem, isTest := strings.CutSuffix(stemOf(file), ".test"); isTest {
		file = t.find(stem)
		if file == "" {
			return nil, fmt.Errorf("%s has no rule file %s.yaml beside it", name, stem)
		}
	}
	return t.entries(file)
}

// LoadFS reads the rule files in fsys, and names them as under dir.
func LoadFS(fsys fs.FS, dir string) (entries []Entry, _ error) {
	t := folder{fsys, dir}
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
			more, err := t.entries(name)
			entries = append(entries, more...)
			return err
		}
		return nil
	})
	if err == nil && len(entries) == 0 {
		err = fmt.Errorf("there are no rule files in %s", dir)
	}
	return entries, err
}

func stemOf(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }

type folder struct {
	fsys fs.FS
	dir  string
}

func (t folder) shown(name string) string { return filepath.Join(t.dir, filepath.FromSlash(name)) }

// find returns the file with this stem and a known extension, or "".
func (t folder) find(stem string) string {
	for _, ext := range extensions {
		for _, name := range []string{stem + ext, stem + strings.ToUpper(ext)} {
			if _, err := fs.Stat(t.fsys, name); err == nil {
				return name
			}
		}
	}
	return ""
}

func read[T any](t folder, name string, parse func(string, []byte) (T, error)) (parsed T, _ error) {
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

func (t folder) entries(ruleFile string) ([]Entry, error) {
	programs, err := read(t, ruleFile, rules.Parse)
	if err != nil {
		return nil, err
	}
	entries := make([]Entry, len(programs))
	for i, p := range programs {
		entries[i] = Entry{Program: p, File: t.shown(ruleFile)}
	}
	exampleFile := t.find(stemOf(ruleFile) + ".test")
	if exampleFile == "" {
		return entries, nil
	}
	examples, err := read(t, exampleFile, ParseExamples)
	for _, x := range examples {
		i := slices.IndexFunc(programs, func(p *rules.Program) bool { return p.Name == x.Rule || x.Rule == "" && len(programs) == 1 })
		if i < 0 {
			return nil, fmt.Errorf("%s:%d: \"rule\" must name one of the rules in %s", t.shown(exampleFile), x.Line, t.shown(ruleFile))
		}
		entries[i].Examples = append(entries[i].Examples, x)
		entries[i].File = t.shown(exampleFile)
	}
	return entries, err
}
