//go:build unix

package hookclient

import (
	"os"
	"syscall"
)

// dial does without package net, which would have the system load its C library at each start.
func dial(address string) (connection, error) {
	fd, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, err
	}
	// That gives it deadlines, and has it fail at once if a hung node's queue is full.
	err = syscall.SetNonblock(fd, true)
	if err == nil {
		err = syscall.Connect(fd, &syscall.SockaddrUnix{Name: address})
	}
	if err != nil {
		_ = syscall.Close(fd) // the first error is the one that counts
		return nil, err
	}
	return os.NewFile(uintptr(fd), address), nil
}
