//go:build !unix

package child

import "os/exec"

// runGroup only runs the command where there are no process groups.
func runGroup(cmd *exec.Cmd) error { return cmd.Run() }
