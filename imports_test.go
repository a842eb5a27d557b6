package thymus_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/thymus-network/thymus/"

// A goPackage is what go list says of one.
type goPackage struct {
	ImportPath, Name, Dir, Doc string
	GoFiles, Imports, Deps     []string
}

func goList(t *testing.T, dir string, args ...string) (all []goPackage) {
	var complaint strings.Builder
	list := exec.Command("go", append([]string{"list", "-json=ImportPath,Name,Dir,Doc,GoFiles,Imports,Deps"}, args...)...)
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

// layers lists the folders from the bottom up. A package imports only from its own folder and from lower layers.
var layers = [][]string{
	{"internal/base", "proto", "examples"},
	{"statecore"},
	{"capsule", "repro", "sanitize"},
	{"harness", "internal/alerts"},
	{"registry"},
	{"node/immune"},
	{"internal/config", "internal/incident"},
	{"internal/archive"},
	{"internal/operator"},
	{"internal/agent", "node"},
	{"cmd", "internal/testkit", "packaging"},
}

// place returns the folder that owns a package of ours, and that folder's layer.
func place(t *testing.T, importPath string) (owner string, layer int) {
	for layer, folders := range layers {
		for _, owner := range folders {
			if strings.HasPrefix(importPath+"/", module+owner+"/") {
				return owner, layer
			}
		}
	}
	t.Fatalf("%s is in no layer", importPath)
	return "", 0
}

func TestImportsGoOneWay(t *testing.T) {
	for _, pkg := range goList(t, ".", "./...") {
		for _, imported := range pkg.Imports {
			if !strings.HasPrefix(imported, module) {
				continue
			}
			from, upper := place(t, pkg.ImportPath)
			to, lower := place(t, imported)
			if from != to && lower >= upper {
				t.Errorf("%s may not import %s", pkg.ImportPath, imported)
			}
		}
	}
}

// Every tool call of an agent pays for what these link and initialise.
func TestTheHooksClientLinksAlmostNothing(t *testing.T) {
	ours := []string{module + "internal/agent/hookclient", module + "internal/config/socket"}
	for client, standard := range map[string]string{
		"./cmd/thymus/internal/early": "bytes os slices strconv",
		"./cmd/thymus-hook":           "bytes os slices strconv os/exec",
	} {
		allowed := slices.Clone(ours)
		for _, pkg := range goList(t, ".", append([]string{"-deps"}, strings.Fields(standard)...)...) {
			allowed = append(allowed, pkg.ImportPath)
		}
		for _, dep := range goList(t, ".", client)[0].Deps {
			if !slices.Contains(allowed, dep) {
				t.Errorf("%s links %s", client, dep)
			}
		}
	}
}

// The cycle from failure to adoption works with no network.
func TestTheCycleKnowsNoNetwork(t *testing.T) {
	for _, dep := range goList(t, ".", "./node/immune")[0].Deps {
		if strings.Contains(dep, "libp2p") {
			t.Errorf("node/immune depends on %s", dep)
		}
	}
}

// Either database can have the ledger only while no other package writes SQL. The search index is a file of its own.
func TestOnlyTheLedgerWritesSQL(t *testing.T) {
	others := []string{"registry/search", "internal/testkit/pgtest"}
	statement := regexp.MustCompile("[`\"](SELECT|INSERT|REPLACE|UPDATE|DELETE FROM|CREATE TABLE|PRAGMA) ")
	for _, pkg := range goList(t, ".", "./...") {
		name := strings.TrimPrefix(pkg.ImportPath, module)
		for _, file := range pkg.GoFiles {
			source, err := os.ReadFile(filepath.Join(pkg.Dir, file))
			if err != nil {
				t.Fatal(err)
			}
			if statement.Match(source) && !strings.HasPrefix(name, "statecore/ledger") && !slices.Contains(others, name) {
				t.Errorf("%s/%s has SQL; make it a query of package ledger", name, file)
			}
		}
	}
}

// Settings are plain data, and HTTP statuses go by an error's kind.
func TestSettingsAndHTTPKnowNoCycle(t *testing.T) {
	for _, pkg := range goList(t, ".", "./internal/config/settings", "./internal/operator/httpx") {
		for _, dep := range pkg.Deps {
			top, _, _ := strings.Cut(strings.TrimPrefix(dep, module), "/")
			if slices.Contains([]string{"capsule", "repro", "sanitize", "harness", "registry", "node"}, top) {
				t.Errorf("%s depends on %s", pkg.ImportPath, dep)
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
