//go:build !linux

package pgtest

import "os/exec"

// Command is run by the test's own user, who must not be root.
func Command(program string, args ...string) *exec.Cmd { return exec.Command(program, args...) }

func handOver(string) error { return nil }
