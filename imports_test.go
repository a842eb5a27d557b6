package thymus_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/thymus-network/thymus/"

// A goPackage is what go list says of one.
type goPackage struct {
	ImportPath, Name, Dir, Doc, Export string
	GoFiles, Imports, Deps             []string
}

func (p goPackage) public() bool {
	return p.Name != "main" && len(p.GoFiles) > 0 && !strings.Contains(p.ImportPath, "/internal/")
}

func goList(t *testing.T, dir string, args ...string) (all []goPackage) {
	var complaint strings.Builder
	list := exec.Command("go", append([]string{"list", "-json=ImportPath,Name,Dir,Doc,Export,GoFiles,Imports,Deps"}, args...)...)
	list.Dir, list.Stderr = dir, &complaint
	out, err := list.Output()
	for packages := json.NewDecoder(bytes.NewReader(out)); err == nil && packages.More(); {
		var p goPackage
		if err = packages.Decode(&p); err == nil {
			// The test cache sees only what this process reads, and would repeat a pass after a change.
			_, err = os.ReadDir(p.Dir)
		}
		all = append(all, p)
	}
	if err != nil {
		t.Fatal(err, complaint.String())
	}
	return all
}

// folder returns the top folder of one of this module's packages, or "".
func folder(importPath string) string {
	rest, ours := strings.CutPrefix(importPath, module)
	if !ours {
		return ""
	}
	top, _, _ := strings.Cut(rest, "/")
	return top
}

// mayImport is the table in docs/code.md. No folder may import cmd.
var mayImport = map[string][]string{
	"statecore": {"internal"},
	"repro":     {"internal", "statecore"},
	"sanitize":  {"internal", "statecore"},
	"capsule":   {"internal", "statecore"},
	"harness":   {"internal", "repro", "capsule", "statecore"},
	"registry":  {"internal", "capsule", "statecore"},
	"proto":     {},
	"node":      {"internal", "statecore", "repro", "sanitize", "capsule", "harness", "registry", "proto"},
}

// The directions hold for all that a package depends on, so also by way of internal packages.
func TestImportDirections(t *testing.T) {
	seen := map[string]bool{}
	for _, pkg := range goList(t, ".", "./...") {
		from := folder(pkg.ImportPath)
		allowed, limited := mayImport[from]
		if seen[from] = true; !limited && !slices.Contains([]string{"", "cmd", "internal", "examples"}, from) {
			t.Errorf("%s is in a folder that has no place in docs/code.md", pkg.ImportPath)
		}
		offline := limited && from != "node" && from != "proto" || pkg.ImportPath == module+"node/immune"
		for _, dep := range pkg.Deps {
			switch to := folder(dep); {
			case offline && (strings.Contains(dep, "libp2p") || strings.HasPrefix(dep, module+"node/internal/")):
				t.Errorf("%s must know no network, and depends on %s", pkg.ImportPath, dep)
			case to == "" || to == from:
			case to == "cmd" || limited && !slices.Contains(allowed, to):
				t.Errorf("%s depends on %s", pkg.ImportPath, dep)
			}
		}
	}
	for name := range mayImport {
		if !seen[name] {
			t.Errorf("there is no folder %s", name)
		}
	}
}

// Some packages are for a few others alone, though Go would let the whole module import them.
func TestGuardedPackages(t *testing.T) {
	users := map[string][]string{
		"internal/ledger":  {"statecore", "internal/table", "internal/browse"},
		"internal/dialect": {"statecore/rules"},
		"internal/ltl":     {"statecore/rules", "internal/monitor"},
		"node":             {"cmd/thymus", "internal/demo"},
	}
	for _, pkg := range goList(t, ".", "./...") {
		for _, imported := range pkg.Imports {
			if allowed, guarded := users[strings.TrimPrefix(imported, module)]; guarded && !slices.Contains(allowed, strings.TrimPrefix(pkg.ImportPath, module)) {
				t.Errorf("%s imports %s, which is only for %v", pkg.ImportPath, imported, allowed)
			}
		}
	}
}

func TestEveryPackageSaysItsJob(t *testing.T) {
	for _, pkg := range slices.Concat(goList(t, ".", "./..."), goList(t, "sdk/go", "./...")) {
		if pkg.Name != "main" && len(pkg.GoFiles) > 0 && !strings.HasPrefix(pkg.Doc, "Package "+pkg.Name+" ") {
			t.Errorf("%s has no package comment", pkg.ImportPath)
		}
	}
}

// An agent that uses the Go client gets no libp2p, no SQLite, and nothing else either.
func TestGoClientNeedsOnlyTheStandardLibrary(t *testing.T) {
	out, err := exec.Command("go", "list", "-C", "sdk/go", "-deps", "-f", `{{if not .Standard}}{{.ImportPath}}{{end}}`, "./...").Output()
	if got := strings.Fields(string(out)); err != nil || !slices.Equal(got, []string{module + "sdk/go/thymus"}) {
		t.Errorf("it is made of %v: %v", got, err)
	}
}
