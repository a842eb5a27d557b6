package thymus_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// eachCall visits the calls in the product's source, and returns how many of them visit took up.
func eachCall(t *testing.T, root string, visit func(at, callee string, args []ast.Expr) bool) (taken int) {
	files := token.NewFileSet()
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && slices.Contains([]string{".git", "bench", "examples", "testdata", "node_modules"}, entry.Name()) && entry.IsDir() {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		ast.Inspect(file, func(n ast.Node) bool {
			if call, ok := n.(*ast.CallExpr); ok && visit(files.Position(call.Pos()).String(), types.ExprString(call.Fun), call.Args) {
				taken++
			}
			return true
		})
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return taken
}

func literal(e ast.Expr) (string, bool) {
	text, err := strconv.Unquote(types.ExprString(e))
	return text, err == nil
}

// A log line is fixed text, with attributes that are known to hold no payload.
func TestLogsAreStructuredAndHoldNoPayloads(t *testing.T) {
	keys := strings.Fields(`address decision error fetched for id left network peer retry_in rule run tool violation webhook why work`)
	logs := regexp.MustCompile(`(?i)log(ger)?\.(Debug|Info|Warn|Error)(Context)?$`)
	unstructured := regexp.MustCompile(`^(log\.(Print|Fatal|Panic).*|fmt\.Print.*|print|println)$`)
	payload := regexp.MustCompile(`(?i)\b(args|body|result|payload|text|event|sent|envelope|token|secret|url|data|handover|title|message)$`)
	checked := eachCall(t, ".", func(at, callee string, args []ast.Expr) bool {
		if unstructured.MatchString(callee) {
			t.Errorf("%s: %s goes past the log and the printer", at, callee)
		}
		if !logs.MatchString(callee) {
			return false
		}
		if strings.HasSuffix(callee, "Context") {
			args = args[1:]
		}
		for i, arg := range args {
			switch text, fixed := literal(arg); {
			case i == 0 && !fixed:
				t.Errorf("%s: the message is not fixed text", at)
			case i%2 == 1 && !slices.Contains(keys, text):
				t.Errorf("%s: list the attribute %s here, if it can hold no payload", at, types.ExprString(arg))
			case i > 0 && i%2 == 0 && payload.MatchString(types.ExprString(arg)):
				t.Errorf("%s: %s may be a payload", at, types.ExprString(arg))
			}
		}
		return true
	})
	if checked < 20 {
		t.Errorf("found only %d log calls", checked)
	}
}

// Commands print through term.Printer, which escapes all but a format.
func TestCommandsPrintOnlyEscapedText(t *testing.T) {
	bare := regexp.MustCompile(`^(os\.Std(out|err)|\w+\.(Out|Notes|out)\.W)\b`)
	writes := regexp.MustCompile(`^(fmt\.Fprint.*|io\.(Copy|WriteString)|json\.NewEncoder|bufio\.NewWriter|write)$`)
	prints := regexp.MustCompile(`(?i)(out\.Line|notes\.Line|\.Tell)$`)
	checked := eachCall(t, "cmd/thymus", func(at, callee string, args []ast.Expr) bool {
		writesItself := bare.MatchString(callee) && strings.Contains(callee, ".Write")
		if writesItself || writes.MatchString(callee) && len(args) > 0 && bare.MatchString(types.ExprString(args[0])) {
			t.Errorf("%s: %s goes past the printer", at, callee)
		}
		if !prints.MatchString(callee) {
			return false
		}
		ast.Inspect(args[0], func(n ast.Node) bool {
			_, isField := n.(*ast.SelectorExpr)
			_, isCall := n.(*ast.CallExpr)
			if (isField || isCall) && !strings.HasSuffix(types.ExprString(n.(ast.Expr)), ".format") {
				t.Errorf("%s: the format %s is made of data", at, types.ExprString(args[0]))
			}
			return !isField && !isCall
		})
		return true
	})
	if checked < 100 {
		t.Errorf("found only %d lines", checked)
	}
}
