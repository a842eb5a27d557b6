//go:build !unix

package harness

import "os/exec"

// runWithChildren only runs the command where there are no process groups.
func runWithChildren(cmd *exec.Cmd) error { return cmd.Run() }
