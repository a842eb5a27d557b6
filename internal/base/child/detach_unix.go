//go:build unix

package child

import (
	"os"
	"strconv"
	"syscall"
)

// detached also keeps back the files that this process has inherited.
// Whoever waits for one of those to be closed would otherwise wait for the child.
func detached() *syscall.SysProcAttr {
	open, _ := os.ReadDir("/dev/fd") // without the list, only Go's own files are kept back
	for _, file := range open {
		if fd, err := strconv.Atoi(file.Name()); err == nil && fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
	return &syscall.SysProcAttr{Setsid: true}
}
