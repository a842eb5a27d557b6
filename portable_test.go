package thymus_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/thymus-network/thymus/internal/testkit"
)

// Compiling for another system takes minutes. Checking types, past the libraries' function bodies, takes seconds.
func TestTheBinaryTypeChecksOnOtherSystems(t *testing.T) {
	root := testkit.Must(os.Getwd()) + string(os.PathSeparator)
	parse := func(files *token.FileSet, name string, source []byte) (*ast.File, error) {
		file, err := parser.ParseFile(files, name, source, parser.SkipObjectResolution)
		if err == nil && !strings.HasPrefix(name, root) {
			for _, declaration := range file.Decls {
				if function, ok := declaration.(*ast.FuncDecl); ok {
					function.Body = nil
				}
			}
		}
		return file, err
	}
	for system, arch := range map[string]string{"windows": "amd64", "darwin": "arm64"} {
		config := &packages.Config{
			Mode: packages.NeedName | packages.NeedImports | packages.NeedDeps | packages.NeedTypes | packages.NeedSyntax,
			Env:  append(os.Environ(), "GOOS="+system, "GOARCH="+arch, "CGO_ENABLED=0", "GOFLAGS="), ParseFile: parse,
		}
		checked := 0
		for p := range packages.Postorder(testkit.Must(packages.Load(config, "./cmd/thymus", "./cmd/thymus-hook"))) {
			ours := strings.HasPrefix(p.PkgPath, module)
			for _, fault := range p.Errors {
				if ours || fault.Kind != packages.TypeError { // without its bodies, a library has imports that it does not use
					t.Errorf("%s: %v", system, fault)
				}
			}
			if ours && len(p.Syntax) > 0 {
				checked++
			}
		}
		if checked < 50 {
			t.Errorf("%s: checked only %d packages", system, checked)
		}
	}
}
