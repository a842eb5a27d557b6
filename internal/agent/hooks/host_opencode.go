package hooks

import (
	_ "embed"
	"encoding/json"

	"github.com/thymus-network/thymus/statecore/rules"
)

// OpenCode has plugins in place of hooks. This one runs the hook, and speaks to it much as Claude Code does.
//
//go:embed opencode.js
var openCodePlugin []byte

var openCode = &Host{
	Name: "opencode", Title: "OpenCode", Program: "opencode",
	folder: ".config/opencode", xdg: true, projectFolder: ".opencode", userFile: "plugins/thymus.js", projectFile: "plugins/thymus.js",
	serverFile: "opencode.json", servers: openCodeServers{},
	events: []hostEvent{
		{"tool.execute.before", beforeCall}, {"tool.execute.after", afterCall},
		{"tool.execute.error", afterFailure}, {"chat.message", onPrompt},
	},
	plugin: openCodePlugin, dormant: offByVariable("OPENCODE_PURE"), commandVar: "THYMUS_AGENT_COMMAND",
	canMend: staysObject, reply: openCodeReply, notice: openCodeNotice,
}

func openCodeReply(action rules.Action, reason string, args any) object {
	if action == rules.Patch {
		return object{"args": args, "for_agent": reason}
	}
	return object{"deny": reason}
}

func openCodeNotice(_, forUser, forAgent string) object {
	return object{"for_user": forUser, "for_agent": forAgent}
}

// openCodeServers has each server's program and arguments in one list.
type openCodeServers struct{}

const openCodeServersKey = "mcp"

func (openCodeServers) get(text []byte) (*server, error) {
	_, servers, err := parseSection(text, openCodeServersKey)
	if err != nil || servers.Get(serverName) == nil {
		return nil, err
	}
	var entry struct{ Command []string }
	if json.Unmarshal(servers.Get(serverName), &entry) != nil || len(entry.Command) == 0 {
		return new(server), nil //nolint:nilerr // one of another shape is the user's own
	}
	return &server{Command: entry.Command[0], Args: entry.Command[1:]}, nil
}

func (openCodeServers) with(text []byte, entry *server) ([]byte, error) {
	if entry == nil {
		return withServer(text, openCodeServersKey, nil)
	}
	return withServer(text, openCodeServersKey, encode(object{"type": "local", "command": append([]string{entry.Command}, entry.Args...)}))
}
