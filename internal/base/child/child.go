// Package child runs an operator's command so that nothing of it outlasts its context,
// and starts work of our own that must outlast this process.
package child

import (
	"cmp"
	"errors"
	"os/exec"
	"runtime"
	"strings"
	"time"
)

// ShellWords returns the words that have the system's shell run a command line.
func ShellWords(line string) []string {
	if runtime.GOOS == "windows" {
		return []string{"cmd", "/C", line}
	}
	return []string{"sh", "-c", line}
}

// Run runs a command that was made with a context. On Unix, the processes that it has started end with it.
func Run(cmd *exec.Cmd) error {
	cmd.WaitDelay = time.Second
	if err := runGroup(cmd); !errors.Is(err, exec.ErrWaitDelay) {
		return err
	}
	return nil // it has ended well, and only something that it started kept its output open
}

const tailSize = 2000

// A Tail keeps the end of what is written to it.
type Tail []byte

func (t Tail) String() string { return cmp.Or(strings.TrimSpace(string(t)), "it printed nothing") }

func (t *Tail) Write(p []byte) (int, error) {
	*t = append(*t, p...)
	*t = (*t)[max(0, len(*t)-tailSize):]
	return len(p), nil
}
