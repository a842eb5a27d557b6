package service

import (
	"fmt"
	"html"
	"os"
	"path/filepath"
	"strings"
)

const label = "network.thymus.node"

func launchd(home string) *Manager {
	file, domain := filepath.Join(home, "Library", "LaunchAgents", label+".plist"), fmt.Sprint("gui/", os.Getuid())
	return &Manager{
		Name: "launchd", File: file, define: launchdPlist,
		start: [][]string{{"launchctl", "bootstrap", domain, file}},
		stop:  [][]string{{"launchctl", "bootout", domain + "/" + label}},
	}
}

func launchdPlist(argv []string, log string) []byte {
	var arguments strings.Builder
	for _, word := range argv {
		fmt.Fprintf(&arguments, "\t\t<string>%s</string>\n", html.EscapeString(word))
	}
	return fmt.Appendf(nil, `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
	<key>Label</key><string>%s</string>
	<key>ProgramArguments</key>
	<array>
%s	</array>
	<key>RunAtLoad</key><true/>
	<key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
	<key>StandardErrorPath</key><string>%s</string>
</dict>
</plist>
`, label, &arguments, html.EscapeString(log))
}
