//go:build unix

package child

import (
	"os/exec"
	"syscall"
)

// runGroup runs a command, and ends whatever it has started along with it.
func runGroup(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	if err := cmd.Start(); err != nil {
		return err
	}
	defer cmd.Cancel() //nolint:errcheck // most often nothing is left to end
	return cmd.Wait()
}
