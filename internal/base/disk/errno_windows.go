package disk

import (
	"syscall"

	"golang.org/x/sys/windows"
)

var full = []syscall.Errno{windows.ERROR_DISK_FULL, windows.ERROR_HANDLE_DISK_FULL, windows.ERROR_DISK_QUOTA_EXCEEDED}

const readOnly = windows.ERROR_WRITE_PROTECT
