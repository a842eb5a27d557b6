// Package early has a running node answer 'thymus hook HOST' before the rest of the program starts up, which takes ten
// times as long as the answer. That is for settings that name thymus itself, and for machines that have no thymus-hook.
//
// Go initialises a package as soon as its imports are, so this one must import no more than package hookclient does.
package early

import (
	"os"
	"time"

	"github.com/thymus-network/thymus/internal/agent/hookclient"
)

// Tried has what is left for the command, if no node has answered.
var Tried = hookclient.Outcome{Stdin: os.Stdin}

func init() {
	if len(os.Args) < 2 || os.Args[1] != "hook" {
		return
	}
	if spent, err := time.ParseDuration(os.Getenv(hookclient.SpentVariable)); err == nil {
		Tried.Spent = max(spent, 0)
		_ = os.Unsetenv(hookclient.SpentVariable) // a node that this process starts must not hand it on
		return
	}
	self, _ := os.Executable() // without it, any node counts as up to date
	Tried = hookclient.Try(os.Args[2:], self)
	if Tried.Answered {
		os.Exit(Tried.Code)
	}
}
