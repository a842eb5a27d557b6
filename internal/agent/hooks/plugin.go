package hooks

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/internal/base/userfile"
)

// A plugin is a file that is all Thymus's. One line of it says how to run the hook.
var pluginLine = regexp.MustCompile(`(?m)^const hook = (\{.*\});\r?$`)

type pluginSettings struct {
	Argv    []string `json:"argv"`
	Fail    FailMode `json:"fail"`
	Timeout int64    `json:"timeout_ms"`
}

// readPlugin returns a file's text, which is nil if there is no file, and the hook that it runs.
func (h *Host) readPlugin(file string) (text []byte, found []foundHook, _ error) {
	text, err := textfile.Read(file, maxSettings)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, nil
	}
	var settings pluginSettings
	if line := pluginLine.FindSubmatch(text); line != nil && json.Unmarshal(line[1], &settings) == nil {
		if hook, ours := parseWords(h, settings.Argv); ours {
			found = append(found, foundHook{Hook: hook, file: file})
		}
	}
	return text, found, err
}

func (h Hook) installPlugin(file string) (Change, error) {
	change := Change{Host: h.Host.Name, File: file}
	standing, found, err := h.Host.readPlugin(file)
	if err != nil {
		return change, err
	}
	if len(standing) > 0 && found == nil {
		return change, fmt.Errorf("%s is not Thymus's plugin; move it and try again", file)
	}
	h.Fail = cmp.Or(h.Fail, failModeOf(found))
	change.Fail = h.Fail
	settings := pluginSettings{Argv: h.words(), Fail: h.Fail, Timeout: (h.Patience + hostGrace).Milliseconds()}
	text := pluginLine.ReplaceAllLiteral(h.Host.plugin, fmt.Appendf(nil, "const hook = %s;", encode(settings)))
	if bytes.Equal(text, standing) {
		return change, nil
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return change, err
	}
	change.Changed = true
	return change, userfile.Write(file, disk.Shared, disk.Bytes(text))
}

func (h *Host) uninstallPlugin(file string) (Change, error) {
	_, found, err := h.readPlugin(file)
	change := Change{Host: h.Name, File: file, Changed: found != nil}
	if !change.Changed {
		return change, err
	}
	return change, os.Remove(file)
}
