package effect

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/statecore/rules/shell"
)

// A language is one whose code agents pass to an interpreter. Only its plain cases are read: a call of
// a well-known function with a string, or with a variable that was given one.
type language struct {
	name   string
	tokens *regexp.Regexp
}

const (
	quotedText = `"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'`
	otherToken = `[A-Za-z_$][\w$]*|[=!<>+]=|\S|\n`
)

var (
	python = language{"python", regexp.MustCompile(`(?s)#[^\n]*|[rRbBfF]{0,2}(?:""".*?"""|'''.*?'''|` + quotedText + `)|` + otherToken)}
	// scripting stands for Perl, Ruby, PHP and awk, in which backticks run a command and a call may lack its brackets.
	scripting  = regexp.MustCompile("(?s)`[^`]*`|" + quotedText + `|` + otherToken)
	javaScript = language{"node", regexp.MustCompile(`(?s)//[^\n]*|/\*.*?\*/|` + "`(?:\\\\.|[^`\\\\])*`|" + quotedText + `|` + otherToken)}
)

// maxTokens is how much of a program is read, and maxArgument how much of one call's arguments.
const (
	maxTokens   = 100_000
	maxArgument = 200
)

// A codeReader goes through a program's tokens.
type codeReader struct {
	*finder
	by     string
	tokens []string
	known  map[string]string // the strings that variables hold
}

func (f *finder) code(in language, source string) {
	r := codeReader{finder: f, by: in.name, tokens: in.tokens.FindAllString(source, maxTokens), known: map[string]string{}}
	for i, token := range r.tokens {
		if in.tokens == scripting {
			r.shellOut(i, token)
		}
		switch r.at(i + 1) {
		case "=":
			value, next := r.value(i + 2)
			if value == "" || !strings.Contains("\n;", r.at(next)) {
				value = ""
			}
			r.known[r.at(i)] = value
		case "(":
			r.function(i)
		}
	}
}

// shellOut adds the command that a token of a [scripting] language runs.
func (r *codeReader) shellOut(i int, token string) {
	var script string
	switch {
	case token[0] == '`':
		script = literal(token)
	case !oneOf(token, "system exec shell_exec passthru") || r.at(i-1) == ".":
	case r.at(i+1) == "(":
		script = literal(r.at(i + 2))
	default:
		script = literal(r.at(i + 1))
	}
	if script != "" {
		r.script(script)
	}
}

func (r *codeReader) at(i int) string {
	if i < 0 || i >= len(r.tokens) {
		return ""
	}
	return r.tokens[i]
}

var unescaper = strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\"`, `"`, `\'`, `'`, `\\`, `\`)

// literal returns the text of a token that is a string with nothing computed in it.
func literal(token string) string {
	quoted := strings.TrimLeft(token, "rRbBfF")
	prefix := strings.ToLower(token[:len(token)-len(quoted)])
	if len(quoted) < 2 || !strings.ContainsAny(quoted[:1], "\"'`") {
		return ""
	}
	quote := quoted[:1]
	if len(quoted) >= 6 && strings.HasPrefix(quoted, quote+quote+quote) {
		quote += quote + quote
	}
	text := quoted[len(quote) : len(quoted)-len(quote)]
	switch {
	case strings.Contains(prefix, "f") && strings.Contains(text, "{"), quote == "`" && strings.Contains(text, "${"):
		return ""
	case strings.Contains(prefix, "r"):
		return text
	}
	return unescaper.Replace(text)
}

// value returns the string that the expression at i stands for, or "", and where that expression ends.
func (r *codeReader) value(i int) (text string, next int) {
	for depth := 0; depth < 4; depth++ {
		for steps := 0; r.at(i+1) == "." && oneOf(r.at(i), "os path pathlib Path") && steps < 3; steps++ {
			i += 2
		}
		if r.at(i+1) != "(" || !oneOf(r.at(i), "Path expanduser abspath resolve str") {
			text, next = cmp.Or(literal(r.at(i)), r.known[r.at(i)]), i+1
			if r.at(i+1) == "(" && oneOf(r.at(i), "home homedir") {
				text, next = "~", i+3
			}
			for ; depth > 0 && r.at(next) == ")"; depth-- {
				next++
			}
			if depth > 0 {
				return "", next
			}
			return text, next
		}
		i += 2
	}
	return "", i
}

// arguments returns the string that each argument is, or "", for the call whose name is at i. It also returns its tokens.
func (r *codeReader) arguments(i int) (values, tokens []string) {
	depth := 0
	for at := i + 1; at < min(len(r.tokens), i+maxArgument); at++ {
		token := r.tokens[at]
		switch token {
		case "(", "[", "{":
			depth++
		case ")", "]", "}":
			depth--
		}
		if depth == 0 {
			return append(values, "", ""), r.tokens[i+2 : at]
		}
		if at == i+1 || depth == 1 && token == "," {
			value, next := r.value(at + 1)
			if !oneOf(r.at(next), ", )") {
				value = ""
			}
			values = append(values, value)
		}
	}
	return append(values, "", ""), nil
}

// named returns the string after name: or name= among some tokens.
func named(tokens []string, name string) string {
	if i := slices.Index(tokens, name); i >= 0 && i+2 < len(tokens) {
		return cmp.Or(literal(tokens[i+2]), tokens[i+2])
	}
	return ""
}

// receiver returns the path whose method is named at i, as in Path("x").unlink() or p.unlink().
func (r *codeReader) receiver(i int) string {
	switch {
	case r.at(i-1) != ".":
		return ""
	case r.at(i-2) == ")" && r.at(i-4) == "(" && r.at(i-5) == "Path":
		path, _ := r.value(i - 3)
		return path
	}
	return r.known[r.at(i-2)]
}

// function adds what the call whose name is at i does.
func (r *codeReader) function(i int) {
	name, owner := r.at(i), ""
	if r.at(i-1) == "." {
		owner = r.at(i - 2)
	}
	args, tokens := r.arguments(i)
	file := File{Path: args[0], By: r.by, Whole: true}
	switch name {
	case "open":
		r.open(i, file, cmp.Or(args[1], named(tokens, "mode")), len(tokens))
	case "readFile", "readFileSync":
		r.read(file)
	case "read_text", "read_bytes":
		file.Path = r.receiver(i)
		r.read(file)
	case "writeFile", "writeFileSync", "appendFile", "appendFileSync":
		file.Whole = strings.HasPrefix(name, "write")
		file.Added, file.Literal = args[1], args[1] != ""
		r.write(file)
	case "write_text", "write_bytes":
		file.Path = r.receiver(i)
		file.Added, file.Literal = args[0], args[0] != ""
		r.write(file)
	case "rmtree", "rm_rf", "rm_r", "remove_dir", "remove_tree", "removeSync":
		file.Recursive = true
		r.delete(file)
	case "unlink", "unlinkSync", "rm", "rmSync", "rmdir", "rmdirSync", "remove":
		if name != "remove" || owner == "os" {
			file.Path = cmp.Or(file.Path, r.receiver(i))
			file.Recursive = named(tokens, "recursive") == "true"
			r.delete(file)
		}
	case "system", "popen", "execSync", "exec", "run", "call", "check_call", "check_output", "Popen":
		if oneOf(owner, "os subprocess child_process cp") || name == "execSync" {
			r.start(args[0], tokens)
		}
	case "fetch", "urlopen":
		r.request(cmp.Or(named(tokens, "method"), "GET"), args[0], "", r.by)
	case "get", "post", "put", "patch", "delete":
		if oneOf(owner, "requests httpx axios") {
			r.request(name, args[0], "", r.by)
		}
	case "execute", "executescript":
		r.sql(args[0], "", r.by)
	}
}

// open is Python's. It has the text that is written only from open(…).write(…).
func (r *codeReader) open(i int, file File, mode string, tokens int) {
	if !strings.ContainsAny(mode, "wax+") {
		r.read(file)
		return
	}
	file.Whole = strings.Contains(mode, "w")
	if method := i + tokens + 4; r.at(method) == "write" {
		args, _ := r.arguments(method)
		file.Added, file.Literal = args[0], args[0] != ""
	}
	r.write(file)
}

// start runs a script, or else a list of words.
func (r *codeReader) start(script string, tokens []string) {
	if script != "" {
		r.script(script)
		return
	}
	end := slices.Index(tokens, "]")
	if end < 0 || tokens[0] != "[" {
		return
	}
	var argv []string
	for _, token := range tokens[1:end] {
		if token != "," && token != "\n" {
			argv = append(argv, cmp.Or(literal(token), r.known[token], unknown))
		}
	}
	r.commands(shell.ParseArgv(argv, r.place))
}
