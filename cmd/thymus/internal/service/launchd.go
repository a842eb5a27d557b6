package service

import (
	"context"
	"errors"
	"fmt"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/thymus-network/thymus/internal/base/worker"
)

const label = "network.thymus.node"

func launchd(home string) *Manager {
	file, domain := filepath.Join(home, "Library", "LaunchAgents", label+".plist"), fmt.Sprint("gui/", os.Getuid())
	return &Manager{
		Name: "launchd", File: file, define: launchdPlist, probe: []string{"launchctl", "print", domain},
		start: func(ctx context.Context) error { return bootstrap(ctx, domain, file) },
		stop:  func(ctx context.Context) error { return bootout(ctx, domain+"/"+label) },
	}
}

const (
	pollPause = 100 * time.Millisecond
	// releaseTime is how long launchd may hold on to the label of a job that has ended.
	releaseTime = 15 * time.Second
	// exitBusy is launchctl's status until then, which it calls an input/output error.
	exitBusy = 5
)

// bootout returns once the job is gone. launchctl itself may return while the node is still ending.
func bootout(ctx context.Context, job string) error {
	bootoutErr := run(ctx, "launchctl", "bootout", job)
	deadline := time.Now().Add(stopTime + releaseTime)
	for run(ctx, "launchctl", "print", job) == nil {
		if time.Now().After(deadline) {
			return errors.Join(bootoutErr, fmt.Errorf("launchd still has %s", job))
		}
		if !worker.Sleep(ctx, pollPause) {
			return ctx.Err()
		}
	}
	return bootoutErr
}

// bootstrap tries again for as long as launchd may be releasing the label.
func bootstrap(ctx context.Context, domain, file string) error {
	deadline := time.Now().Add(releaseTime)
	for {
		err := run(ctx, "launchctl", "bootstrap", domain, file)
		exit, exited := errors.AsType[*exec.ExitError](err)
		if !exited || exit.ExitCode() != exitBusy || time.Now().After(deadline) {
			return err
		}
		if !worker.Sleep(ctx, pollPause) {
			return ctx.Err()
		}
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
	<key>ExitTimeOut</key><integer>%d</integer>
	<key>StandardErrorPath</key><string>%s</string>
</dict>
</plist>
`, label, &arguments, int(stopTime.Seconds()), html.EscapeString(log))
}
