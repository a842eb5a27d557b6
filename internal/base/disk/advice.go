package disk

import (
	"errors"
	"fmt"
	"slices"
	"syscall"
)

// Advice that SQLite's errors share with the system's.
const (
	FreeSpace    = "free some space, and try again"
	MakeWritable = "make the directory writable, or work on a copy of it"
)

// Advise adds what to do to the system's error for a full or read-only disk, and returns any other as it is.
func Advise(err error) error {
	switch {
	case slices.ContainsFunc(full, func(errno syscall.Errno) bool { return errors.Is(err, errno) }):
		return fmt.Errorf("%w; %s", err, FreeSpace)
	case errors.Is(err, readOnly):
		return fmt.Errorf("%w; %s", err, MakeWritable)
	}
	return err
}
