package yamlv

import (
	"errors"
	"fmt"
	"strings"
)

// syntaxHints explain YAML's commonest errors by what stands at or near them.
var syntaxHints = []struct{ sign, hint string }{
	{"```", "remove the Markdown fence"},
	{"\n\t", "YAML is indented with spaces, not tabs"},
	{"\u00a0", "there is a no-break space where YAML needs a plain one"},
	{"when:", `a condition that starts with ! or a quote, or holds ": ", goes on its own line after "when: |"`},
}

func withHint(err error, data []byte) error {
	at, ok := errors.AsType[*Error](err)
	if !ok {
		return err
	}
	lines := strings.Split(string(data), "\n")
	near := "\n" + strings.Join(lines[max(min(at.Line, len(lines))-2, 0):min(at.Line+1, len(lines))], "\n")
	for _, h := range syntaxHints {
		if strings.Contains(near, h.sign) {
			at.Err = fmt.Errorf("%w; %s", at.Err, h.hint)
			break
		}
	}
	return err
}
