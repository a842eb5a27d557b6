// Package setup gets a user from a bare binary to guarded agents, and says how
// things stand: what init, status and doctor do.
package setup

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
)

// goRunBuild matches where go run leaves a binary: in a temporary folder, or its cache.
var goRunBuild = regexp.MustCompile(`/go-build(\d+/b\d+/exe|/[[:xdigit:]]{2}/[^/]+)/`)

// Program returns the path by which other programs should start this binary. A
// link on PATH is preferred, since package managers keep it across upgrades.
func Program() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	if goRunBuild.MatchString(filepath.ToSlash(self)) {
		return "", errors.New("go run does not keep its binary, so no other program could start it; use go install ./cmd/... instead")
	}
	if link, err := exec.LookPath("thymus"); err == nil && filepath.IsAbs(link) {
		if target, _ := filepath.EvalSymlinks(link); target == self {
			return link, nil
		}
	}
	return self, nil
}
