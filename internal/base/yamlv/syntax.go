package yamlv

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
)

// syntaxHints explain YAML's commonest errors by what stands at or near them.
var syntaxHints = []struct{ sign, hint string }{
	{"```", "remove the Markdown fence"},
	{"\n\t", "YAML is indented with spaces, not tabs"},
	{"\u00a0", "there is a no-break space where YAML needs a plain one"},
	{"when:", `a condition that starts with ! or a quote, or holds ": ", goes on its own line after "when: |"`},
}

var syntaxError = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)$`)

// countedFromZero matches the errors of the library's parser, which unlike its
// scanner numbers lines from 0.
var countedFromZero = regexp.MustCompile(`^did not find expected (',' or|'-' indicator|<document start>|key|node content)`)

// located turns the library's syntax error into an [Error], with a hint if one fits.
func located(err error, data []byte) error {
	m := syntaxError.FindStringSubmatch(err.Error())
	if m == nil {
		return err
	}
	line, _ := strconv.Atoi(m[1])
	if countedFromZero.MatchString(m[2]) {
		line++
	}
	line = max(line, 1)
	lines := strings.Split(string(data), "\n")
	near := "\n" + strings.Join(lines[max(min(line, len(lines))-2, 0):min(line+1, len(lines))], "\n")
	for _, h := range syntaxHints {
		if strings.Contains(near, h.sign) {
			return &Error{line, errors.New(m[2] + "; " + h.hint)}
		}
	}
	return &Error{line, errors.New(m[2])}
}
