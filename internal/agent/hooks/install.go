package hooks

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"mvdan.cc/sh/v3/shell"
	"mvdan.cc/sh/v3/syntax"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/internal/base/userfile"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/statecore"
)

const maxSettings = 4 << 20

type Change struct {
	Host    string   `json:"host"`
	File    string   `json:"file"`
	Fail    FailMode `json:"fail,omitempty"`
	Changed bool     `json:"changed"`
	Backup  string   `json:"backup,omitempty"`
}

type handler struct {
	Type       string `json:"type,omitempty"`
	Name       string `json:"name,omitempty"`
	Command    string `json:"command"`
	Timeout    int64  `json:"timeout"`
	FailClosed bool   `json:"failClosed,omitempty"`
}

// Install adds the hook to a settings file, in place of any earlier one of Thymus's.
func (h Hook) Install(file string) (Change, error) {
	if h.Host.plugin != nil {
		return h.installPlugin(file)
	}
	standing, err := h.Host.readFile(file)
	if err != nil {
		return Change{}, err
	}
	if standing.ignored != "" {
		return Change{}, fmt.Errorf("%s would not run the hook: it ignores %s, as %s; mend it and try again",
			h.Host.Title, file, standing.ignored)
	}
	h.Fail = cmp.Or(h.Fail, failModeOf(standing.hooks))
	entries := map[string]json.RawMessage{}
	for _, e := range h.Host.events {
		command, err := h.command(e.moment)
		if err != nil {
			return Change{}, err
		}
		run := handler{Command: command, Timeout: int64((h.Patience + hostGrace).Round(time.Second) / h.Host.timeoutUnit)}
		run.FailClosed = h.Host.failsClosed && e.moment == beforeCall && h.Fail == FailClosed
		if !h.Host.untyped {
			run.Type = "command"
		}
		entries[e.name] = encode(run)
		if !h.Host.flat {
			entries[e.name] = encode(object{"hooks": []handler{run}}) // with no matcher, it gets every tool
		}
	}
	change, err := h.Host.rewrite(file, entries)
	change.Fail = h.Fail
	return change, err
}

// failModeOf keeps a repair from quietly opening a hook that was closed.
func failModeOf(standing []foundHook) FailMode {
	if slices.ContainsFunc(standing, func(f foundHook) bool { return f.Fail == FailClosed }) {
		return FailClosed
	}
	return FailOpen
}

// Uninstall takes Thymus's hook out of a settings file, and leaves all else.
func (h *Host) Uninstall(file string) (Change, error) {
	if h.plugin != nil {
		return h.uninstallPlugin(file)
	}
	return h.rewrite(file, nil)
}

// rewrite makes entries, by event, the only ones of Thymus's in a file.
func (h *Host) rewrite(file string, entries map[string]json.RawMessage) (Change, error) {
	change := Change{Host: h.Name, File: file}
	settings, events, err := readSettings(file)
	if err != nil {
		return change, err
	}
	names := events.Keys()
	for _, e := range h.events {
		names = append(names, e.name)
	}
	for _, name := range names {
		var listed []json.RawMessage
		if value := events.Get(name); value != nil && json.Unmarshal(value, &listed) != nil {
			if entries[name] == nil {
				continue // some hosts keep switches among the events
			}
			return change, fmt.Errorf("%s: hooks.%s is not a list; mend it and try again", file, name)
		}
		switch wanted := h.replaceOurs(listed, entries[name]); {
		case slices.EqualFunc(wanted, listed, sameJSON):
			continue
		case len(wanted) == 0:
			events.Delete(name)
		default:
			events.Set(name, encode(wanted))
		}
		change.Changed = true
	}
	if !change.Changed {
		return change, nil
	}
	if h.flat && settings.Get("version") == nil {
		settings.Set("version", encode(1))
	}
	settings.Set("hooks", events.Bytes())
	if len(events.Keys()) == 0 && !h.flat {
		settings.Delete("hooks")
	}
	change.Backup, err = userfile.Replace(file, settings.Bytes())
	return change, err
}

// readSettings returns a file's settings, and their hooks by event. Neither need exist.
func readSettings(file string) (settings, events *jsonObject, _ error) {
	text, err := textfile.Read(file, maxSettings)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	if settings, events, err = parseSection(text, "hooks"); err != nil {
		return nil, nil, fmt.Errorf("%s: %w; mend it and try again", file, err)
	}
	return settings, events, nil
}

// replaceOurs returns a list of handlers, or of groups of them, with ours in
// place of Thymus's. Its position is kept, because Codex goes by it for trust.
func (h *Host) replaceOurs(listed []json.RawMessage, ours json.RawMessage) (wanted []json.RawMessage) {
	for _, entry := range listed {
		if rest, hadOurs := h.withoutOurs(entry); !hadOurs {
			wanted = append(wanted, entry)
		} else if rest != nil {
			wanted = append(wanted, rest)
		} else if ours != nil {
			wanted, ours = append(wanted, ours), nil
		}
	}
	if ours != nil {
		wanted = append(wanted, ours)
	}
	return wanted
}

func (h *Host) withoutOurs(entry json.RawMessage) (rest json.RawMessage, hadOurs bool) {
	if _, ours := h.hookIn(entry); ours {
		return nil, true
	}
	group, err := parseObject(entry)
	var handlers []json.RawMessage
	if err != nil || json.Unmarshal(group.Get("hooks"), &handlers) != nil {
		return entry, false
	}
	others := h.replaceOurs(handlers, nil)
	if len(others) == 0 {
		return nil, len(handlers) > 0
	}
	group.Set("hooks", encode(others))
	return group.Bytes(), len(others) < len(handlers)
}

func (h *Host) hookIn(handler json.RawMessage) (hook Hook, ours bool) {
	var run struct{ Command string }
	_ = json.Unmarshal(handler, &run) // what has no command is not ours
	return parseCommand(h, run.Command)
}

func sameJSON(a, b json.RawMessage) bool {
	x, errA := jsonv.Decode(a)
	y, errB := jsonv.Decode(b)
	return bytes.Equal(a, b) || errA == nil && errB == nil && jsonv.Equal(x, y)
}

// encode is for this file's own values, which always encode.
func encode(v any) json.RawMessage {
	data, _ := jsonv.Marshal(v)
	return data
}

// orBlock keeps a hook closed when its binary has gone, or is killed.
const orBlock = " || exit 2"

// command returns the line that a host's shell runs.
func (h Hook) command(at moment) (string, error) {
	line, err := quote(h.words())
	switch {
	case runtime.GOOS == "windows":
	case at == beforeCall && h.Fail == FailClosed && !h.Host.failsClosed:
		line += orBlock
	default:
		line += h.Host.orCarryOn
	}
	return line, err
}

func (h Hook) words() []string {
	flag, place := "--data", filepath.ToSlash(string(h.Dir))
	if h.Node != "" {
		flag, place = "--node", h.Node
	}
	words := []string{filepath.ToSlash(h.Program), "hook"}
	if client := clientOf(h.Program); client != "" && h.Node == "" {
		words = []string{filepath.ToSlash(client)}
	}
	words = append(words, h.Host.Name, flag, place, "--fail", string(h.Fail))
	if h.Config != "" {
		words = append(words, "--config", filepath.ToSlash(h.Config))
	}
	if h.Namespace != statecore.DefaultNamespace {
		words = append(words, "--ns", h.Namespace)
	}
	if h.Patience != DefaultPatience {
		words = append(words, "--timeout", h.Patience.String())
	}
	return words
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
	words, err := shell.Fields(strings.TrimSuffix(strings.TrimSuffix(line, orBlock), host.orCarryOn), nil)
	if err != nil {
		return h, false
	}
	return parseWords(host, words)
}

func parseWords(host *Host, words []string) (h Hook, ours bool) {
	if len(words) > 0 && isClient(words[0]) {
		words = slices.Insert(slices.Clone(words), 1, "hook")
	}
	if len(words) < 3 || words[1] != "hook" {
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
	renamed := flags["--data"]+flags["--node"] != "" && flags["--fail"] != ""
	if named != host || !renamed && !strings.Contains(strings.ToLower(filepath.Base(words[0])), "thymus") {
		return h, false
	}
	h = Hook{
		Host: host, Program: filepath.FromSlash(words[0]), Dir: datadir.Dir(filepath.FromSlash(flags["--data"])),
		Node: flags["--node"], Namespace: cmp.Or(flags["--ns"], statecore.DefaultNamespace),
		Fail: FailMode(strings.ToLower(cmp.Or(flags["--fail"], string(FailOpen)))),
	}
	if h.Dir == "" && h.Node == "" {
		h.Dir, _ = datadir.Default() // if there is none, it is not the one being looked at
	}
	return h, true
}
