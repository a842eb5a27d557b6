package hooks

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"

	"github.com/pelletier/go-toml/v2"
)

// jsonServers is a JSON file with the servers under one key.
type jsonServers struct{}

const jsonServersKey = "mcpServers"

func (jsonServers) parse(text []byte) (settings, servers *jsonObject, _ error) {
	settings, err := parseObject(text)
	if err != nil {
		return nil, nil, err
	}
	servers, err = parseObject(bytes.TrimPrefix(settings.Get(jsonServersKey), []byte("null")))
	if err != nil {
		return nil, nil, fmt.Errorf("%q: %w", jsonServersKey, err)
	}
	return settings, servers, nil
}

func (j jsonServers) get(text []byte) (*server, error) {
	_, servers, err := j.parse(text)
	if err != nil || servers.Get(serverName) == nil {
		return nil, err
	}
	entry := new(server)
	_ = json.Unmarshal(servers.Get(serverName), entry) // one of another shape is the user's own
	return entry, nil
}

func (j jsonServers) with(text []byte, entry *server) ([]byte, error) {
	settings, servers, err := j.parse(text)
	if err != nil {
		return nil, err
	}
	if entry == nil {
		servers.Delete(serverName)
	} else {
		servers.Set(serverName, encode(entry))
	}
	if len(servers.Keys()) == 0 {
		settings.Delete(jsonServersKey)
	} else {
		settings.Set(jsonServersKey, servers.Bytes())
	}
	return settings.Bytes(), nil
}

// tomlServers is Codex's settings. No library keeps a TOML file's comments, so the
// server's table is cut out and put in as text, and the result is parsed to be sure.
type tomlServers struct{}

// serverTables matches Thymus's table and those under it, without the comments that lead to the next.
var serverTables = regexp.MustCompile(`(?m)(^\r?\n)?^\[mcp_servers\.` + serverName + `(\.[^\]]*)?\].*\n?((?:[ \t]*(?:#.*)?\r?\n)*[ \t]*[^\s\[#].*\n?)*`)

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
		return nil, fmt.Errorf("its MCP servers are laid out in a way that Thymus cannot change; use 'codex mcp' to add or remove %q", serverName)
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
