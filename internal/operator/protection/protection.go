// Package protection says whether a node's agents are protected. 'thymus status' and
// the console both take their verdict from [Judge].
package protection

import (
	"fmt"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/base/term"
)

// A Host is a coding agent on the node's machine. If its calls meet no rule, Problem says why, and Fix what to do.
type Host struct{ Name, Title, Problem, Fix string }

// Facts are what a verdict goes by.
type Facts struct {
	Hosts []Host
	Traffic
	Running bool
	// Trouble says why the store cannot be used, if it cannot.
	Trouble string
}

type Level string

const (
	Protected   Level = "protected"
	Unprotected Level = "unprotected"
	// Idle is a sound node with no agent to speak of.
	Idle Level = "idle"
)

type Verdict struct {
	Level   Level  `json:"level"`
	Summary string `json:"summary"`
	Gaps    []Gap  `json:"gaps"`
}

// A Gap is one reason why agents are not protected, as a sentence.
type Gap struct {
	Problem string `json:"problem"`
	Fix     string `json:"remedy,omitempty"`
}

func Judge(f Facts) Verdict {
	gaps := f.gaps()
	switch {
	case len(gaps) > 0:
		return Verdict{Unprotected, "Your agents are NOT all protected", gaps}
	case len(f.Hosts) == 0 && !f.Running:
		return Verdict{Unprotected, "No agent is hooked, and no node is running", nil}
	case len(f.Hosts)+len(f.Callers) == 0:
		return Verdict{Idle, "The node is serving, but no agent has used the gate lately", nil}
	}
	return Verdict{Protected, "Your agents are protected", nil}
}

// maxNamed is how many unprotected callers a verdict names, and how many tools of each.
const maxNamed = 5

func (f Facts) gaps() (gaps []Gap) {
	if f.Trouble != "" {
		gaps = append(gaps, Gap{Problem: "The store cannot be used: " + f.Trouble + "."})
	}
	for _, h := range f.Hosts {
		if h.Problem != "" {
			gaps = append(gaps, Gap{fmt.Sprintf("%s is NOT protected: %s.", h.Title, h.Problem), h.Fix})
		}
	}
	exposed := 0
	for _, c := range f.Callers {
		isTold := func(h Host) bool { return h.Name == c.Agent && h.Problem != "" }
		if c.Protected || slices.ContainsFunc(f.Hosts, isTold) {
			continue
		}
		exposed++
		if exposed <= maxNamed {
			gaps = append(gaps, c.gap())
		}
	}
	if exposed > maxNamed {
		gaps = append(gaps, Gap{Problem: "No rule covers " + term.Count(exposed-maxNamed, "more agent") + "."})
	}
	if f.Unread {
		gaps = append(gaps, Gap{Problem: fmt.Sprintf("Only the %d namespaces that were written last have been looked at.", maxNamespaces)})
	}
	return gaps
}

func (c Caller) gap() Gap {
	name := "An unnamed agent"
	if c.Agent != "" {
		name = fmt.Sprintf("The agent %.60q", c.Agent)
	}
	tools := strings.Join(c.Uncovered[:min(len(c.Uncovered), maxNamed)], ", ")
	return Gap{Problem: fmt.Sprintf("%s in %s is NOT protected: no rule covers what it uses (%.200s).", name, c.Namespace, tools)}
}
