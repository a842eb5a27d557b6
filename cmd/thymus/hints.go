package main

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/thymus-network/thymus/internal/control"
)

// next spells a command for the user to paste, which acts on the same data directory as this one.
func (a *app) next(words ...string) string {
	if a.data != "" {
		words = append(words, "--data", a.data)
	}
	for i, word := range words {
		if quoted, err := syntax.Quote(word, syntax.LangBash); err == nil {
			words[i] = quoted
		}
	}
	return "thymus " + strings.Join(words, " ")
}

// suggestPublishing gives a draft's next steps. For a member of a private network,
// pasting them must not make the capsule public.
func (a *app) suggestPublishing(draft string) {
	publish := []string{"publish", draft}
	switch networks, _ := call(a, control.Networks, control.Fail, control.None{}); {
	case len(networks) == 2:
		publish = append(publish, "--to", networks[1].Name)
	case len(networks) != 1:
		publish = append(publish, "--to", "NETWORK")
	}
	a.out.Line("  %s\n  %s", a.next("capsule", "show", draft), a.next(publish...))
}
