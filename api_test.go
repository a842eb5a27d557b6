package thymus_test

import (
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

var recordAPI = flag.Bool("record", false, "add what is newly exported to "+apiRecord)

const (
	apiRecord = "api.txt"
	apiHeader = `# The promised Go API: the client, proto, and what the packages' examples use. See CONTRIBUTING.md.
# To add what is new: go test . -run GoAPI -record
`
)

// What a program that follows the documentation uses stays as it was released.
func TestGoAPI(t *testing.T) {
	exported := slices.Concat(promises(t, "."), promises(t, "sdk/go"))
	slices.Sort(exported)
	for _, line := range exported {
		if strings.Contains(line, "internal/") && !strings.Contains(line, " alias ") {
			t.Errorf("another module cannot name the type in:\n\t%s", line)
		}
	}
	data, err := os.ReadFile(apiRecord)
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(strings.ReplaceAll(string(data), "\r", ""), "\n")
	recorded := slices.DeleteFunc(lines, func(line string) bool { return line == "" || line[0] == '#' })

	broken, added := without(recorded, exported), without(exported, recorded)
	switch {
	case len(broken) > 0:
		t.Errorf("this breaks programs that use the release. Put back, as it was:\n\t%s\nNew, or in its place:\n\t%s",
			strings.Join(broken, "\n\t"), strings.Join(added, "\n\t"))
	case len(added) > 0 && !*recordAPI:
		t.Errorf("nothing is broken, but this is new:\n\t%s\nIf it can be promised for good, record it: go test . -run GoAPI -record",
			strings.Join(added, "\n\t"))
	case len(added) > 0 && !t.Failed():
		if err := os.WriteFile(apiRecord, []byte(apiHeader+strings.Join(exported, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func TestGoAPITellsABreakFromAnAddition(t *testing.T) {
	const released = `package p
		type Kind string
		const Deny Kind = "deny"
		const Limit = 10
		type inner struct{ Depth int }
		func (inner) Deeper() {}
		type Store struct{ inner; Dir string "json:\"dir\""; open bool }
		func (s Store) Get(id string) (int, error) { return 0, nil }
		type Mirror interface{ Put(key string) }
		func Read[T any](from *Store, more ...T) {}`
	api := func(source string) []string {
		files := token.NewFileSet()
		file, err := parser.ParseFile(files, "p.go", source, 0)
		if err != nil {
			t.Fatal(err)
		}
		pkg, err := new(types.Config).Check("p", files, []*ast.File{file}, nil)
		if err != nil {
			t.Fatal(err)
		}
		return describe(pkg, func(types.Object) bool { return true })
	}
	for _, c := range []struct{ old, new, want string }{
		{"id string", "name string", "same"},
		{"open bool", "closed int", "same"},
		{"Limit = 10", "Limit = 20", "same"},
		{"open bool", "Open bool", "addition"},
		{"const Limit", "func New() {}; const Limit", "addition"},
		{"func Read", "func read", "break"},
		{"id string", "id int", "break"},
		{"(int, error) { return 0, nil }", "int { return 0 }", "break"},
		{"s Store", "s *Store", "break"},
		{"more ...T", "more []T", "break"},
		{"T any", "T comparable", "break"},
		{`"deny"`, `"stop"`, "break"},
		{"const Limit", "var Limit", "break"},
		{`\"dir\"`, `\"path\"`, "break"},
		{"Depth int", "depth int", "break"},
		{"Deeper()", "deeper()", "break"},
		{"Put(key string)", "Put(key string); Get()", "break"},
	} {
		before, after, got := api(released), api(strings.Replace(released, c.old, c.new, 1)), "same"
		if len(without(before, after)) > 0 {
			got = "break"
		} else if len(without(after, before)) > 0 {
			got = "addition"
		}
		if got != c.want {
			t.Errorf("%s to %s: got %s, want %s", c.old, c.new, got, c.want)
		}
	}
}

func without(all, some []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(line string) bool { return slices.Contains(some, line) })
}

// promises describes all of the client and of proto, and the names of other packages that an example uses.
func promises(t *testing.T, dir string) (lines []string) {
	goList(t, dir, "./...") // so that the test cache sees the files
	config := &packages.Config{Mode: packages.LoadSyntax, Dir: dir, Tests: true, Fset: token.NewFileSet()}
	loaded, err := packages.Load(config, "./...")
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatal("the packages do not load:", err)
	}
	// A package is loaded again for its tests, so a name is known by where it is declared.
	shown := map[token.Position]bool{}
	for _, pkg := range loaded {
		for use, object := range pkg.TypesInfo.Uses {
			if filepath.Base(config.Fset.Position(use.Pos()).Filename) == "example_test.go" {
				shown[config.Fset.Position(object.Pos())] = true
			}
		}
	}
	for _, pkg := range loaded {
		if pkg.ID != pkg.PkgPath || pkg.Name == "main" || strings.Contains(pkg.PkgPath, "/internal/") {
			continue
		}
		whole := folder(pkg.PkgPath) == "sdk" || folder(pkg.PkgPath) == "proto"
		lines = append(lines, describe(pkg.Types, func(o types.Object) bool { return whole || shown[config.Fset.Position(o.Pos())] })...)
	}
	return lines
}

// describe returns a line for each promised name of a package. Whatever could
// break a program that uses the name changes or removes its line.
func describe(pkg *types.Package, promised func(types.Object) bool) []string {
	d := describer{pkg: pkg, promised: promised}
	for _, name := range pkg.Scope().Names() {
		if !token.IsExported(name) {
			continue
		}
		switch o := pkg.Scope().Lookup(name).(type) {
		case *types.Const:
			// A bare number is a limit or a version, which a later release may raise.
			if basic, bare := o.Type().(*types.Basic); bare && basic.Info()&types.IsNumeric != 0 {
				d.add(o, name, "const", d.spell(basic))
			} else {
				d.add(o, name, "const", d.spell(o.Type())+" = "+o.Val().ExactString())
			}
		case *types.Var:
			d.add(o, name, "var", d.spell(o.Type()))
		case *types.Func:
			d.add(o, name, "func", d.signature(o))
		case *types.TypeName:
			d.typeName(o)
		}
	}
	return d.lines
}

type describer struct {
	pkg      *types.Package
	promised func(types.Object) bool
	lines    []string
}

func (d *describer) add(o types.Object, name, kind, detail string) {
	if d.promised(o) {
		line := strings.Join([]string{strings.TrimPrefix(d.pkg.Path(), module), name, kind, detail}, " ")
		d.lines = append(d.lines, strings.TrimSpace(line))
	}
}

func (d *describer) typeName(o *types.TypeName) {
	name, typ := o.Name(), types.Unalias(o.Type())
	named, _ := typ.(*types.Named)
	// An alias of an internal type is that type's only public name, so its members are recorded too.
	if o.IsAlias() && (named == nil || !strings.Contains(named.Obj().Pkg().Path(), "/internal/")) {
		d.add(o, name, "alias", d.spell(typ))
		return
	}
	switch shape := typ.Underlying().(type) {
	case *types.Struct:
		d.add(o, name, "struct", d.typeParams(named.TypeParams()))
		d.fields(name, shape)
	case *types.Interface:
		// They share a line, since one more would break every implementation.
		var methods []string
		for m := range shape.Methods() {
			methods = append(methods, m.Name()+d.signature(m))
		}
		d.add(o, name, "interface", d.typeParams(named.TypeParams())+"{ "+strings.Join(methods, "; ")+" }")
		return
	default:
		d.add(o, name, map[bool]string{false: "type", true: "alias"}[o.IsAlias()], d.typeParams(named.TypeParams())+d.spell(shape))
	}
	onValue := types.NewMethodSet(typ)
	for m := range types.NewMethodSet(types.NewPointer(typ)).Methods() {
		// What comes with an exported embedded field is recorded under that field's type.
		if len(m.Index()) > 1 && typ.Underlying().(*types.Struct).Field(m.Index()[0]).Exported() || !m.Obj().Exported() {
			continue
		}
		kind := "method"
		if onValue.Lookup(nil, m.Obj().Name()) == nil {
			kind = "*method"
		}
		d.add(m.Obj(), name+"."+m.Obj().Name(), kind, d.signature(m.Obj().(*types.Func)))
	}
}

func (d *describer) fields(owner string, of *types.Struct) {
	for i := range of.NumFields() {
		f, kind := of.Field(i), "field"
		if f.Embedded() {
			kind = "embedded"
		}
		if f.Exported() {
			d.add(f, owner+"."+f.Name(), kind, d.spell(f.Type())+" "+jsonTag.FindString(of.Tag(i)))
			continue
		}
		typ := f.Type()
		if pointer, ok := typ.(*types.Pointer); ok {
			typ = pointer.Elem()
		}
		if promoted, ok := typ.Underlying().(*types.Struct); ok && f.Embedded() {
			d.fields(owner, promoted)
		}
	}
}

var jsonTag = regexp.MustCompile(`\bjson:"[^"]*"`)

func (d *describer) signature(f *types.Func) string {
	return d.typeParams(f.Signature().TypeParams()) + strings.TrimPrefix(d.spell(f.Type()), "func")
}

// bare leaves out the names of a function's parameters, which no caller depends on.
func bare(t types.Type) types.Type {
	s, isFunc := t.(*types.Signature)
	if !isFunc {
		return t
	}
	unnamed := func(vars *types.Tuple) *types.Tuple {
		var all []*types.Var
		for v := range vars.Variables() {
			all = append(all, types.NewParam(token.NoPos, nil, "", bare(v.Type())))
		}
		return types.NewTuple(all...)
	}
	return types.NewSignatureType(nil, nil, nil, unnamed(s.Params()), unnamed(s.Results()), s.Variadic())
}

func (d *describer) typeParams(list *types.TypeParamList) string {
	if list.Len() == 0 {
		return ""
	}
	var all []string
	for p := range list.TypeParams() {
		all = append(all, p.Obj().Name()+" "+d.spell(p.Constraint()))
	}
	return "[" + strings.Join(all, ", ") + "]"
}

func (d *describer) spell(t types.Type) string {
	return types.TypeString(bare(t), func(p *types.Package) string {
		if p == d.pkg {
			return ""
		}
		if strings.HasPrefix(p.Path(), module) && strings.Contains(p.Path(), "/internal/") {
			return strings.TrimPrefix(p.Path(), module)
		}
		return p.Name()
	})
}
