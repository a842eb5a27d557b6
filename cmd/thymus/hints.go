package main

import (
	"fmt"
	"strings"

	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/operator/control"
)

// next spells a command for the user to paste, which acts on the same data directory as this one.
func (a *app) next(words ...string) string {
	if a.data != "" {
		words = append(words, "--data", a.data)
	}
	return "thymus " + term.Command(words...)
}

// withDataFlag keeps the advice to start a node from starting one on another directory.
func (a *app) withDataFlag(err error) error {
	if err != nil && a.data != "" && strings.HasSuffix(err.Error(), ": thymus node") {
		return fmt.Errorf("%w --data %s", err, term.Command(a.data))
	}
	return err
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
