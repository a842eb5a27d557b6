package hooks

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/internal/base/userfile"
	"github.com/thymus-network/thymus/statecore"
)

// serverName is what a host calls Thymus's MCP server.
const serverName = "thymus"

// maxServerSettings is generous, as Claude Code keeps much else in the same file.
const maxServerSettings = 64 << 20

//go:embed skill.md
var skill []byte

// skillMark is in a skill for as long as Thymus may replace it.
const skillMark = "<!-- Written by Thymus."

type server struct {
	Command string   `json:"command" toml:"command"`
	Args    []string `json:"args" toml:"args"`
}

// installed tells an entry that Thymus has written from one that the user has.
func (s *server) installed(host *Host) bool {
	return len(s.Args) >= 4 && slices.Equal(s.Args[:4], []string{"mcp", "serve", "--agent", host.Name})
}

// A serverList is the format in which a host lists its MCP servers.
type serverList interface {
	// get returns Thymus's entry, or nil.
	get(text []byte) (*server, error)
	// with returns text with that entry in its place, or with none if it is nil.
	with(text []byte, entry *server) ([]byte, error)
}

type ServerChange struct {
	Change
	Skill string `json:"skill"`
	// Own is set if the user has an entry of their own under the server's name, which stays.
	Own bool `json:"own,omitempty"`
}

// InstallServer gives the hook's host the MCP server, and the skill that tells its agent how to propose a rule.
func (h Hook) InstallServer() (ServerChange, error) {
	// Codex passes on none of the variables that would say where the data is.
	entry := &server{Command: h.Program, Args: []string{"mcp", "serve", "--agent", h.Host.Name, "--data", string(h.Dir)}}
	if h.Config != "" {
		entry.Args = append(entry.Args, "--config", h.Config)
	}
	if h.Namespace != statecore.DefaultNamespace {
		entry.Args = append(entry.Args, "--ns", h.Namespace)
	}
	if h.Host.projectVar != "" {
		entry.Args = append(entry.Args, "--project", h.Host.projectVar)
	}
	return h.Host.setServer(entry, skill)
}

func (h *Host) UninstallServer() (ServerChange, error) { return h.setServer(nil, nil) }

func (h *Host) setServer(entry *server, skill []byte) (ServerChange, error) {
	folder, err := h.userFolder()
	if err != nil {
		return ServerChange{}, err
	}
	change := ServerChange{
		Change: Change{Host: h.Name, File: h.serversFile(folder)},
		Skill:  filepath.Join(folder, "skills", "never-again", "SKILL.md"),
	}
	if err := h.setEntry(&change, entry); err != nil {
		return change, fmt.Errorf("%s: %w", change.File, err)
	}
	changed, err := setSkill(change.Skill, skill)
	change.Changed = change.Changed || changed
	return change, err
}

func (h *Host) serversFile(folder string) string {
	if h.serversAbove && os.Getenv(h.folderVar) == "" {
		folder = filepath.Dir(folder)
	}
	return filepath.Join(folder, h.serverFile)
}

func (h *Host) setEntry(change *ServerChange, entry *server) error {
	text, err := textfile.Read(change.File, maxServerSettings)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// Taking nothing out is no reason to complain of a file.
	if entry == nil && !bytes.Contains(text, []byte(serverName)) {
		return nil
	}
	standing, err := h.servers.get(text)
	if err != nil {
		return fmt.Errorf("%w; mend it and try again", err)
	}
	change.Own = standing != nil && !standing.installed(h)
	if change.Own || bytes.Equal(encode(standing), encode(entry)) {
		return nil
	}
	if text, err = h.servers.with(text, entry); err != nil {
		return err
	}
	change.Backup, err = userfile.Replace(change.File, text)
	change.Changed = err == nil
	return err
}

// setSkill writes a skill, or removes it if the content is nil. One that the user has made their own stays.
func setSkill(path string, content []byte) (changed bool, _ error) {
	standing, err := os.ReadFile(path)
	missing := errors.Is(err, fs.ErrNotExist)
	switch {
	case err != nil && !missing:
		return false, err
	case bytes.Equal(standing, content) || !missing && !bytes.Contains(standing, []byte(skillMark)):
		return false, nil
	case content == nil:
		err := os.Remove(path)
		_ = os.Remove(filepath.Dir(path)) // it stays if the user has put more in it
		return true, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return false, err
	}
	return true, userfile.Write(path, disk.Shared, disk.Bytes(content))
}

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
	if entry == nil {
		return withServer(text, jsonServersKey, nil)
	}
	return withServer(text, jsonServersKey, encode(entry))
}

// withServer puts Thymus's entry among the servers under a key or, if it is nil, takes it out.
func withServer(text []byte, key string, entry json.RawMessage) ([]byte, error) {
	settings, servers, err := parseSection(text, key)
	if err != nil {
		return nil, err
	}
	if entry == nil {
		servers.Delete(serverName)
	} else {
		servers.Set(serverName, entry)
	}
	if len(servers.Keys()) == 0 {
		settings.Delete(key)
	} else {
		settings.Set(key, servers.Bytes())
	}
	return settings.Bytes(), nil
}
