package nodecmd

import (
	"cmp"
	"os"
	"os/exec"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/cmd/thymus/internal/nodecmd/demo"
	"github.com/thymus-network/thymus/internal/operator/control"
)

func UI(a *cli.App) *cobra.Command {
	var onlyPrint bool
	cmd := &cobra.Command{
		Use:   "ui",
		Short: "Open the running node's console, signed in",
		Long: `Opens a link that signs one browser in, once, within five minutes. With no
browser, or with --print or --json, it prints the link. $BROWSER names the browser.`,
	}
	cmd.Flags().BoolVar(&onlyPrint, "print", false, "print the link, and open no browser")
	return a.Command(cmd, func([]string) error {
		return cli.Show(a, control.ConsoleLink, control.ReadAsEmpty, control.None{}, func(link control.SignInLink) {
			if !onlyPrint && openBrowser(link.URL) {
				a.Out.Line("The console is opening in your browser. If it does not, run: %s", a.Next("ui", "--print"))
				return
			}
			a.Notes.Line("Open this link within five minutes. It works once.")
			a.Out.Line("%s", link.URL)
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

func Demo(a *cli.App) *cobra.Command {
	var ui bool
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Watch three real nodes go through the whole cycle",
		Long: `Starts three nodes on loopback in a temporary directory, takes one failure
through the whole cycle, and removes them again. Your own data is not touched.`,
	}
	cmd.Flags().BoolVar(&ui, "ui", false, "leave the nodes up until Ctrl-C, with a link to each console")
	return a.Command(cmd, func([]string) error {
		narration := a.Out
		if a.JSON {
			narration = a.Notes
		}
		if ui {
			_, err := demo.Run(a.Ctx, narration, func(o demo.Outcome) { explore(a, o) })
			return err
		}
		outcome, err := demo.Run(a.Ctx, narration, nil)
		if err == nil {
			a.Print(outcome, func() {})
		}
		return err
	})
}

// explore keeps the demo's nodes up until a signal comes.
func explore(a *cli.App, outcome demo.Outcome) {
	a.Print(outcome, func() {
		if openBrowser(outcome.Start.URL) {
			a.Out.Line("\nB's console is opening in your browser.")
		}
		a.Out.Line("\nCtrl-C stops the nodes and removes them.")
	})
	<-a.Ctx.Done()
}
