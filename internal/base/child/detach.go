package child

import "os/exec"

// Detach starts a command and does not wait for it. It has none of this process's
// pipes, and is not ended along with it, so whoever runs this process never notices.
// The channel is closed if it ends before this process does.
func Detach(cmd *exec.Cmd) (ended <-chan struct{}, _ error) {
	cmd.SysProcAttr = detached()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		_ = cmd.Wait() // its own output says how it has ended
	}()
	return done, nil
}
