package service

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const unit = "thymus.service"

func systemd(home string) *Manager {
	config := os.Getenv("XDG_CONFIG_HOME")
	if !filepath.IsAbs(config) {
		config = filepath.Join(home, ".config")
	}
	return &Manager{
		Name: "systemd", File: filepath.Join(config, "systemd", "user", unit), define: systemdUnit,
		probe: []string{"systemctl", "--user", "show-environment"},
		start: func(ctx context.Context) error {
			if err := run(ctx, "systemctl", "--user", "daemon-reload"); err != nil {
				return err
			}
			return run(ctx, "systemctl", "--user", "enable", "--now", unit)
		},
		stop: func(ctx context.Context) error { return run(ctx, "systemctl", "--user", "disable", "--now", unit) },
	}
}

// Within quotes, systemd still reads escapes and specifiers.
var systemdEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `%`, `%%`)

func systemdUnit(argv []string, _ string) []byte {
	words := make([]string, len(argv))
	for i, word := range argv {
		words[i] = `"` + systemdEscapes.Replace(word) + `"`
	}
	// The colon keeps $ from naming a variable.
	return fmt.Appendf(nil, `[Unit]
Description=Thymus node

[Service]
ExecStart=:%s
Restart=on-failure
RestartSec=5

[Install]
WantedBy=default.target
`, strings.Join(words, " "))
}
