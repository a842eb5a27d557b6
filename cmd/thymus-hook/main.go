// Command thymus-hook is 'thymus hook HOST' as a small program, for hosts to run at each tool call. It takes the
// same arguments. What no running node answers, it hands to the thymus that lies beside it.
package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/thymus-network/thymus/internal/agent/hookclient"
)

// exitBroken is not 2, which would block prompts too. As for a hook whose program has gone,
// the line in the host's settings says what becomes of a call.
const exitBroken = 1

func main() {
	program := thymus()
	tried := hookclient.Try(os.Args[1:], program)
	if tried.Answered {
		os.Exit(tried.Code)
	}
	whole := exec.Command(program, append([]string{"hook"}, os.Args[1:]...)...)
	whole.Stdin, whole.Stdout, whole.Stderr = tried.Stdin, os.Stdout, os.Stderr
	whole.Env = append(os.Environ(), hookclient.SpentVariable+"="+tried.Spent.String())
	err := whole.Run()
	if ended, ok := errors.AsType[*exec.ExitError](err); ok && ended.Exited() {
		os.Exit(ended.ExitCode())
	}
	if err != nil {
		_, _ = os.Stderr.WriteString(hookclient.Program + ": thymus has not answered: " + err.Error() + "\n")
		os.Exit(exitBroken)
	}
}

// thymus is never looked for on PATH, where an agent may have put another. It is empty if there is no telling.
func thymus() string {
	self, err := os.Executable()
	if err != nil {
		return ""
	}
	name := "thymus"
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	return filepath.Join(filepath.Dir(self), name)
}
