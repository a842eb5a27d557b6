package hooks

import (
	"bytes"
	"encoding/json"
	"fmt"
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
		settings.Set(string(jsonServersKey), servers.Bytes())
	}
	return settings.Bytes(), nil
}
