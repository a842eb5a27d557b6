package thymus_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/thymus-network/thymus/"

// The import directions of docs/code.md hold, also by way of internal packages.
func TestImportDirections(t *testing.T) {
	mayImport := map[string][]string{
		"statecore": {},
		"repro":     {"statecore"},
		"sanitize":  {"statecore"},
		"capsule":   {"statecore"},
		"harness":   {"repro", "capsule", "statecore"},
		"registry":  {"capsule", "statecore"},
	}
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	folder := func(path string) string { return strings.Split(strings.TrimPrefix(path, module), "/")[0] }
	checked := map[string]bool{}
	for line := range strings.Lines(string(out)) {
		pkg, deps, _ := strings.Cut(line, " ")
		allowed, limited := mayImport[folder(pkg)]
		checked[folder(pkg)] = true
		for dep := range strings.FieldsSeq(deps) {
			ours := strings.HasPrefix(dep, module) && folder(dep) != folder(pkg) && folder(dep) != "internal"
			networked := strings.Contains(dep, "libp2p") && (limited || pkg == module+"node/immune")
			if networked || ours && limited && !slices.Contains(allowed, folder(dep)) {
				t.Errorf("%s depends on %s", pkg, dep)
			}
		}
	}
	for name := range mayImport {
		if !checked[name] {
			t.Errorf("there is no package %s", name)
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
