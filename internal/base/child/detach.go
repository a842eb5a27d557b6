package child

import "os/exec"

// Detach starts a command and does not wait for it. It has none of this process's
// pipes, and is not ended along with it, so whoever runs this process never notices.
func Detach(cmd *exec.Cmd) error {
	cmd.SysProcAttr = detached()
	if err := cmd.Start(); err != nil {
		return err
	}
	return cmd.Process.Release()
}
