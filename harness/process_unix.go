//go:build unix

package harness

import (
	"os/exec"
	"syscall"
)

// endWithChildren makes a cancelled command take what it started with it.
func endWithChildren(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
