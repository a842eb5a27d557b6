package main

import (
	"cmp"
	"os"
	"os/exec"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/internal/operator/control"
)

func (a *app) ui() *cobra.Command {
	var onlyPrint bool
	cmd := &cobra.Command{
		Use:   "ui",
		Short: "Open the running node's console, signed in",
		Long:  "Opens a link that signs one browser in, once, within five minutes. With no\nbrowser, or with --print or --json, it prints the link. $BROWSER names the browser.",
	}
	cmd.Flags().BoolVar(&onlyPrint, "print", false, "print the link, and open no browser")
	return a.command(cmd, func([]string) error {
		return show(a, control.ConsoleLink, control.ReadAsEmpty, control.None{}, func(link control.SignInLink) {
			if !onlyPrint && openBrowser(link.URL) {
				a.out.Line("The console is opening in your browser. If it does not, run: %s", a.next("ui", "--print"))
				return
			}
			a.notes.Line("Open this link within five minutes. It works once.")
			a.out.Line("%s", link.URL)
		})
	})
}

// launchWait is how long a browser has to fail. One that was not yet running stays in the foreground.
const launchWait = 2 * time.Second

// openBrowser reports whether a browser has taken the link.
func openBrowser(link string) bool {
	var command []string
	switch chosen := os.Getenv("BROWSER"); {
	case chosen != "":
		command = []string{chosen}
	case runtime.GOOS == "darwin":
		command = []string{"open"}
	case runtime.GOOS == "windows":
		command = []string{"rundll32", "url.dll,FileProtocolHandler"}
	case cmp.Or(os.Getenv("DISPLAY"), os.Getenv("WAYLAND_DISPLAY")) != "":
		command = []string{"xdg-open"}
	default:
		return false
	}
	ended := make(chan error, 1)
	go func() { ended <- exec.Command(command[0], append(command[1:], link)...).Run() }()
	select {
	case err := <-ended:
		return err == nil
	case <-time.After(launchWait):
		return true
	}
}
