package hooks

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/incident/author"
	"github.com/thymus-network/thymus/statecore/event"
)

var codex = &Host{
	Name: "codex", Title: "Codex", Program: "codex", Author: codexAuthor,
	AfterInstall: codexTrustStep,
	folder:       ".codex", folderVar: "CODEX_HOME", userFile: "hooks.json", projectFile: "hooks.json", transcripts: "sessions",
	serverFile: "config.toml", servers: tomlServers{}, HidesVariables: true,
	events: []hostEvent{
		{"PreToolUse", beforeCall}, {"PostToolUse", afterCall}, {"UserPromptSubmit", onPrompt}, {"Stop", afterTurn},
	},
	timeoutUnit: time.Second, ignores: ignoresComments, dormant: codexDormant,
	unreported: typedInput, hidesFailures: true, hidesInput: true, commandVar: "CODEX_THREAD_ID",
	canMend: cannotMend, // it takes new input only with an approval
	reply:   claudeReply, notice: claudeNotice,
}

const codexTrustStep = "Codex skips a new or changed hook until you trust it: type /hooks in Codex."

var codexPatchHeader = regexp.MustCompile(`^Exit code: 0\nWall time: .*\nOutput:\n`)

// typedInput picks out what the agent has typed into a running command. With no text, it only polls.
func typedInput(call *event.Event) bool {
	text, _ := jsonv.Get(call.Args, "chars")
	return call.Tool == "write_stdin" && text != nil && text != ""
}

// tomlServers is Codex's settings. No library keeps a TOML file's comments, so the
// server's table is cut out and put in as text, and the result is parsed to be sure.
type tomlServers struct{}

// serverTables matches Thymus's table and those under it, without the comments that lead to the next.
var serverTables = regexp.MustCompile(`(?m)(^\r?\n)?^\[mcp_servers\.` + serverName + `(\.[^\]]*)?\].*\n?` +
	`((?:[ \t]*(?:#.*)?\r?\n)*[ \t]*[^\s\[#].*\n?)*`)

func (tomlServers) get(text []byte) (*server, error) {
	var settings struct {
		Servers map[string]*server `toml:"mcp_servers"`
	}
	err := toml.Unmarshal(text, &settings)
	return settings.Servers[serverName], err
}

func (tomlServers) with(text []byte, entry *server) ([]byte, error) {
	edited := serverTables.ReplaceAll(text, nil)
	if entry != nil {
		if len(edited) > 0 && !bytes.HasSuffix(edited, []byte("\n")) {
			edited = append(edited, '\n')
		}
		// TOML reads JSON's strings, and lists of them, alike.
		edited = fmt.Appendf(edited, "\n[mcp_servers.%s]\ncommand = %s\nargs = %s\n", serverName, encode(entry.Command), encode(entry.Args))
	}
	before, _ := otherSettings(text) // get has parsed it
	after, err := otherSettings(edited)
	if written, _ := (tomlServers{}).get(edited); err != nil || !reflect.DeepEqual(before, after) || !reflect.DeepEqual(written, entry) {
		return nil, fmt.Errorf("its MCP servers are laid out in a way that Thymus cannot change; "+
			"use 'codex mcp' to add or remove %q", serverName)
	}
	return edited, nil
}

// otherSettings returns all that a TOML file says, but for Thymus's server.
func otherSettings(text []byte) (map[string]any, error) {
	settings := map[string]any{}
	err := toml.Unmarshal(text, &settings)
	servers, _ := settings["mcp_servers"].(map[string]any)
	delete(servers, serverName)
	if len(servers) == 0 {
		delete(settings, "mcp_servers")
	}
	return settings, err
}

// Codex has no one switch for its tools. They come from its features, its settings, its
// MCP servers and its catalogue of models, so each of those is emptied.
func codexAuthor(ctx context.Context, dir string) ([]string, error) {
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
	listing, err := author.Output(ctx, append([]string{"codex", "mcp", "list", "--json"}, features...), dir, "", maxListing)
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
	listing, err := author.Output(ctx, []string{"codex", "debug", "models"}, dir, "", maxListing)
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
