//go:build !unix

package harness

import "os/exec"

// endWithChildren does nothing where there are no process groups.
func endWithChildren(*exec.Cmd) {}
