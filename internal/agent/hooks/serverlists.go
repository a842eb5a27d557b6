package hooks

import (
	"encoding/json"
)

type jsonServers struct{}

const jsonServersKey = "mcpServers"

func (jsonServers) get(text []byte) (*server, error) {
	_, servers, err := parseSection(text, jsonServersKey)
	if err != nil || servers.Get(serverName) == nil {
		return nil, err
	}
	entry := new(server)
	_ = json.Unmarshal(servers.Get(serverName), entry) // one of another shape is the user's own
	return entry, nil
}

func (jsonServers) with(text []byte, entry *server) ([]byte, error) {
	settings, servers, err := parseSection(text, jsonServersKey)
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
