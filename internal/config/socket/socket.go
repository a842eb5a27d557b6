// Package socket is what a node and the processes of its own machine must agree on to meet at
// its Unix socket. The hooks' client links it, so it imports next to nothing.
package socket

import (
	"os"
	"runtime"
	"strconv"
)

// The files of a data directory by which a node is found.
const (
	Name         = "node.sock"
	Announcement = "node.json"
)

// HookPath is the route that answers a hook's whole payload. Its number is the version of the exchange.
const HookPath = "/hook/v1"

// The most bytes of a payload that are relayed, and of a request with all that comes beside it.
// A larger payload takes up its own process's memory, and not the node's.
const (
	MaxPayload  = 4 << 20
	MaxHookCall = MaxPayload + 1<<20
)

// BuiltHeader has the caller's [Built]. A node that Thymus has started does not answer for a later program.
const BuiltHeader = "Thymus-Built"

// longestAddress is the least that any system takes.
const longestAddress = 103

// At lends out an address for the socket of a data directory.
func At(dir string, use func(address string) error) error {
	path := dir + string(os.PathSeparator) + Name
	if path[0] == '@' { // which would name a socket that is open to every user
		path = "./" + path
	}
	if len(path) <= longestAddress || runtime.GOOS != "linux" {
		return use(path)
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	return use("/proc/self/fd/" + strconv.Itoa(int(folder.Fd())) + "/" + Name)
}

// Built says when a program's file was written, in nanoseconds since 1970. It is 0 if there is no such file.
func Built(program string) int64 {
	info, err := os.Stat(program)
	if err != nil {
		return 0
	}
	return info.ModTime().UnixNano()
}

// View is the same for two processes if paths and process ids mean the same to both.
// They do not across a container's wall, though the two may share a data directory.
func View() string {
	mounts, _ := os.Readlink("/proc/self/ns/mnt") // only Linux has these
	processes, _ := os.Readlink("/proc/self/ns/pid")
	return strconv.Itoa(os.Geteuid()) + " " + mounts + " " + processes
}
