package author

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
)

// A preset returns the command that runs a coding agent with no tools, hooks or MCP
// servers, since a recorded run may hold injected text. It may leave files in dir,
// which is empty, and where the agent will run.
type preset func(ctx context.Context, dir string) (argv []string, _ error)

var presets = map[string]preset{
	"claude-code": claudeCode, "codex": codex, "gemini-cli": geminiCLI,
	// As commands, these would start the agent with all its tools.
	"claude": claudeCode, "gemini": geminiCLI,
}

// IsPreset reports whether a host's name is also that of an author.
func IsPreset(name string) bool { return presets[name] != nil }

func askPreset(ctx context.Context, prepare preset, prompt string) (string, error) {
	// Hosts take settings from the folders above theirs, and anyone can write to the system's temporary one.
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(cache, 0o700); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(cache, "thymus-author-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	argv, err := prepare(ctx, dir)
	if err != nil {
		return "", err
	}
	// Even with no tools, a host sends the model any file that the prompt names after an @.
	return output(ctx, argv, dir, strings.ReplaceAll(prompt, "@", `\u0040`), MaxAnswer)
}

func claudeCode(context.Context, string) ([]string, error) {
	return []string{"claude", "--print", "--tools", "", "--strict-mcp-config", "--safe-mode", "--no-session-persistence"}, nil
}

func geminiCLI(_ context.Context, dir string) ([]string, error) {
	const (
		settings = `{"tools": {"core": []}, "hooksConfig": {"enabled": false}, "skills": {"enabled": false}}`
		denyAll  = "[[rule]]\ntoolName = \"*\"\ndecision = \"deny\"\npriority = 999\n"
	)
	folder := filepath.Join(dir, ".gemini")
	policy := filepath.Join(folder, "no-tools.toml")
	if err := os.Mkdir(folder, 0o700); err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(folder, "settings.json"), []byte(settings), 0o600); err != nil {
		return nil, err
	}
	if err := os.WriteFile(policy, []byte(denyAll), 0o600); err != nil {
		return nil, err
	}
	// The policy is given twice, as Gemini ignores an admin's on the command line where the system has one.
	return []string{
		"gemini", "--skip-trust", "--extensions", "none", "--allowed-mcp-server-names", "thymus-allows-none",
		"--admin-policy", policy, "--policy", policy, "--prompt", "Answer as the text above asks.",
	}, nil
}

// Codex has no one switch for its tools. They come from its features, its settings, its
// MCP servers and its catalogue of models, so each of those is emptied.
func codex(ctx context.Context, dir string) ([]string, error) {
	var features []string
	for feature := range strings.FieldsSeq(`shell_tool unified_exec code_mode code_mode_only view_image image_generation multi_agent
		multi_agent_v2 enable_fanout apps plugins hooks browser_use computer_use goals sleep_tool tool_suggest memories
		standalone_web_search request_permissions_tool deferred_executor context_management token_budget current_time_reminder`) {
		features = append(features, "--config", "features."+feature+"=false")
	}
	servers, err := codexServersOff(ctx, dir, features)
	if err != nil {
		return nil, fmt.Errorf("listing its MCP servers, to switch them off: %w", err)
	}
	catalogue, err := codexCatalogue(ctx, dir)
	if err != nil {
		return nil, fmt.Errorf("reading its models, to take their tools away: %w", err)
	}
	argv := append([]string{"codex", "exec", "--skip-git-repo-check", "--ephemeral", "--sandbox", "read-only"}, features...)
	for _, setting := range []string{
		servers, "model_catalog_json=" + tomlString(catalogue), `web_search="disabled"`, "agents.enabled=false",
		"tools.update_plan.enabled=false", "tools.experimental_request_user_input.enabled=false", "skills.include_instructions=false",
	} {
		argv = append(argv, "--config", setting)
	}
	return argv, nil
}

// maxListing bounds what Codex prints about itself.
const maxListing = 32 << 20

// codexServersOff names each server, since a setting is merged with the user's and cannot replace it.
func codexServersOff(ctx context.Context, dir string, features []string) (setting string, _ error) {
	listing, err := output(ctx, append([]string{"codex", "mcp", "list", "--json"}, features...), dir, "", maxListing)
	if err != nil {
		return "", err
	}
	var servers []struct{ Name string }
	if err := json.Unmarshal([]byte(listing), &servers); err != nil {
		return "", err
	}
	off := make([]string, len(servers))
	for i, server := range servers {
		off[i] = tomlString(server.Name) + "={enabled=false}"
	}
	return "mcp_servers={" + strings.Join(off, ",") + "}", nil
}

// codexCatalogue writes a copy of Codex's catalogue in which no model brings a tool, and returns its path.
func codexCatalogue(ctx context.Context, dir string) (string, error) {
	listing, err := output(ctx, []string{"codex", "debug", "models"}, dir, "", maxListing)
	if err != nil {
		return "", err
	}
	var catalogue struct {
		Models []map[string]any `json:"models"`
	}
	if err := jsonv.Unmarshal([]byte(listing), &catalogue); err != nil {
		return "", err
	}
	for _, model := range catalogue.Models {
		delete(model, "tool_mode")
		delete(model, "multi_agent_version")
		delete(model, "apply_patch_tool_type")
		model["shell_type"] = "disabled"
		model["supports_search_tool"] = false
		model["experimental_supported_tools"] = []string{}
	}
	data, err := json.Marshal(catalogue)
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, "models.json")
	return path, os.WriteFile(path, data, 0o600)
}

// tomlString quotes as JSON does, which TOML reads alike.
func tomlString(s string) string { return string(jsonv.Encode(s)) }
