package hooks

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path/filepath"

	"github.com/pelletier/go-toml/v2"

	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/internal/base/userfile"
)

// codexConfig is what Codex's config.toml says about hooks.
type codexConfig struct {
	Features map[string]any
	Hooks    struct{ State map[string]codexTrust }
}

type codexTrust struct {
	Enabled *bool
	Hash    string `toml:"trusted_hash"`
}

func codexDormant(s site) hindrance {
	file := filepath.Join(s.userFolder, "config.toml")
	text, _ := textfile.Read(file, maxSettings) // without one, nothing is trusted
	var config codexConfig
	if err := toml.Unmarshal(text, &config); err != nil {
		return hindrance{fmt.Sprintf("%s cannot be read: %v", file, err), "mend it"}
	}
	if config.Features["hooks"] == false || config.Features["codex_hooks"] == false {
		return switchedOffIn(file)
	}
	trust := config.trustOf(s.hook)
	configured, installed := modified(file), modified(s.hook.file)
	// Codex can be told to run hooks that are not trusted, and may come to hash them otherwise. A call shows that it runs this one.
	called := s.lastCall.After(configured) && s.lastCall.After(installed)
	switch {
	case trust.Enabled != nil && !*trust.Enabled:
		return hindrance{"the hook is disabled in " + file, "type /hooks in Codex, and enable it"}
	case trust.Hash == codexHash(s.hook):
	case trust.Hash == "" && !called:
		return hindrance{"the hook is not trusted", codexTrustStep}
	case trust.Hash != "" && (!called || installed.After(configured)):
		return hindrance{"the hook has changed since you trusted it", codexTrustStep}
	}
	return hindrance{}
}

// trustOf finds a hook's entry, which goes by its file and its place in that.
func (c codexConfig) trustOf(hook foundHook) codexTrust {
	place := fmt.Sprintf(":pre_tool_use:%d:%d", hook.group, hook.nth)
	if trust, found := c.Hooks.State[hook.file+place]; found {
		return trust
	}
	folder, name := filepath.Split(hook.file)
	return c.Hooks.State[filepath.Join(userfile.Resolve(folder), name)+place]
}

// codexHash is the digest by which Codex trusts a hook before a call: that of its settings, as JSON with sorted keys.
func codexHash(hook foundHook) string {
	const usualTimeout = 600
	run := object{"type": "command", "command": hook.Command, "timeout": cmp.Or(hook.Timeout, usualTimeout), "async": false}
	return fmt.Sprintf("sha256:%x", sha256.Sum256(encode(object{"event_name": "pre_tool_use", "hooks": []any{run}})))
}
