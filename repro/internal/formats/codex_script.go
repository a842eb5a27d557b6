package formats

import (
	"regexp"
	"slices"
	"strings"
)

// A script is JavaScript through which one of Codex's models calls its tools.
type script struct {
	source string
	sites  []*site
	// branches is set if a site may have been passed by.
	branches bool
}

// A site is a place where a script calls a tool. One with no tool could call any.
type site struct {
	call
	exact    bool // what matters of its arguments is written out
	recorded bool // an item has told of it
}

// maxSites bounds the work of matching items with sites.
const maxSites = 100

var (
	branching     = []string{"if", "for", "while", "switch", "catch", "?", "&", "|", "=>", "function", "return", "exit"}
	indirect      = []string{"eval", "Function", "globalThis"}
	mentionsTools = regexp.MustCompile(`\btools\s*[.\[]`)
)

func parseScript(source, cwd string) *script {
	s := &script{source: source}
	tokens, whole := tokenize(source)
	hidden := !whole && strings.Contains(source, "tools")
	bound := map[string]any{}
	for i, t := range tokens {
		rest := tokens[i+1:]
		switch {
		case t.quoted:
		case slices.Contains(branching, t.text):
			s.branches = true
		case t.is("const") && len(rest) > 2 && rest[1].is("="):
			bind(bound, rest)
		case t.is("tools") && len(rest) > 2 && rest[0].is(".") && rest[2].is("(") && len(s.sites) < maxSites:
			s.sites = append(s.sites, readSite(rest[1].text, literalReader{tokens: rest[3:], bound: bound}, cwd))
		case t.is("tools"), slices.Contains(indirect, t.text), mentionsTools.MatchString(t.text):
			hidden = true
		}
	}
	if hidden {
		s.sites = append(s.sites, &site{})
	}
	return s
}

// bind notes a constant that holds text. An object could be changed before it is used.
func bind(bound map[string]any, declaration []token) {
	name, value, after := declaration[0].text, declaration[2], declaration[3:]
	delete(bound, name)
	if value.quoted && len(after) > 0 && (after[0].is(";") || after[0].is("const") || after[0].is("await") || after[0].is("text")) {
		bound[name] = value.text
	}
}

func readSite(tool string, r literalReader, cwd string) *site {
	var args any = map[string]any{}
	if !r.at(")") {
		args, _ = r.value(0)
	}
	s := &site{call: codexCall(tool, args, cwd), exact: !r.computed}
	switch given := objectOf(s.args); {
	case s.tool == codexShell || s.tool == codexPatch:
		s.exact = given["command"] != nil
	case s.tool == codexStdin:
		s.exact = s.exact || given["chars"] != nil
	case !isMCP(s.tool):
		s.exact = true // such as a plan, which changes nothing
	}
	return s
}

// itemised reports whether Codex writes an item when this site's call has run.
func (s *site) itemised() bool {
	return s.tool == "" || s.tool == codexShell || s.tool == codexPatch || isMCP(s.tool)
}

// claim returns the site that made a recorded call, or nil.
func (s *script) claim(fits func(*site) bool, tool string) *site {
	for _, test := range []func(*site) bool{
		func(at *site) bool { return !at.recorded && at.exact && fits(at) },
		func(at *site) bool { return !at.recorded && !at.exact && sameTool(at.tool, tool) },
		func(at *site) bool { return at.tool == "" && tool == codexShell }, // only then do items tell of all that it does
	} {
		if i := slices.IndexFunc(s.sites, test); i >= 0 {
			s.sites[i].recorded = true
			return s.sites[i]
		}
	}
	return nil
}

var punctuation = regexp.MustCompile(`[^a-zA-Z0-9]`)

// sameTool allows for a name that was respelt to suit JavaScript.
func sameTool(a, b string) bool {
	return strings.EqualFold(punctuation.ReplaceAllString(a, ""), punctuation.ReplaceAllString(b, ""))
}

// unrecorded returns the sites that no item has told of.
func (s *script) unrecorded() []*site {
	return slices.DeleteFunc(slices.Clone(s.sites), func(at *site) bool { return at.recorded })
}
