package hooks

import (
	"cmp"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"

	"mvdan.cc/sh/v3/shell"
	"mvdan.cc/sh/v3/syntax"

	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/statecore"
)

// orBlock keeps a hook closed when its binary has gone, or is killed.
const orBlock = " || exit 2"

// command returns the line that a host's shell runs.
func (h Hook) command(at moment) (string, error) {
	words := []string{filepath.ToSlash(h.Program), "hook", h.Host.Name, "--data", filepath.ToSlash(string(h.Dir)), "--fail", string(h.Fail)}
	if h.Config != "" {
		words = append(words, "--config", filepath.ToSlash(h.Config))
	}
	if h.Namespace != statecore.DefaultNamespace {
		words = append(words, "--ns", h.Namespace)
	}
	if h.Patience != DefaultPatience {
		words = append(words, "--timeout", h.Patience.String())
	}
	line, err := quote(words)
	if at == beforeCall && h.Fail == FailClosed && !h.Host.failsClosed && runtime.GOOS != "windows" {
		line += orBlock
	}
	return line, err
}

func quote(words []string) (string, error) {
	quoted := make([]string, len(words))
	for i, word := range words {
		var err error
		if quoted[i], err = syntax.Quote(word, syntax.LangPOSIX); err != nil {
			return "", fmt.Errorf("%q cannot be part of a shell command: %w", word, err)
		}
	}
	return strings.Join(quoted, " "), nil
}

// parseCommand reads back a line from a host's settings, if it runs Thymus's
// hook, be it installed or written by hand. It runs nothing.
func parseCommand(host *Host, line string) (h Hook, ours bool) {
	words, err := shell.Fields(strings.TrimSuffix(line, orBlock), nil)
	if err != nil || len(words) < 3 || words[1] != "hook" {
		return h, false
	}
	flags := map[string]string{}
	for i, word := range words {
		if name, value, joined := strings.Cut(word, "="); joined {
			flags[name] = value
		} else if i+1 < len(words) {
			flags[word] = words[i+1]
		}
	}
	named, _ := Named(words[2])
	renamed := flags["--data"] != "" && flags["--fail"] != ""
	if named != host || !renamed && !strings.Contains(strings.ToLower(filepath.Base(words[0])), "thymus") {
		return h, false
	}
	h = Hook{
		Host: host, Program: filepath.FromSlash(words[0]), Dir: datadir.Dir(filepath.FromSlash(flags["--data"])),
		Namespace: cmp.Or(flags["--ns"], statecore.DefaultNamespace),
		Fail:      FailMode(strings.ToLower(cmp.Or(flags["--fail"], string(FailOpen)))),
	}
	if h.Dir == "" {
		h.Dir, _ = datadir.Default() // if there is none, it is not the one being looked at
	}
	return h, true
}
