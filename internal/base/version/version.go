// Package version says which Thymus this is.
package version

import (
	"regexp"
	"runtime/debug"
	"strings"
)

// Number is that of the source. The clients' packages have the same.
const Number = "0.1.0"

// Git writes the commit here when it makes an archive of the source, as .gitattributes asks.
var archived = "$Format:%H$"

// Commit returns the commit that this binary was built from, and whether the source differed from it.
// It is empty after go run, or go install of a tag, as Go then records none.
func Commit() (hash string, modified bool) {
	build, ok := debug.ReadBuildInfo()
	if !ok {
		build = new(debug.BuildInfo)
	}
	return commit(archived, build)
}

var pseudoVersion = regexp.MustCompile(`[-.]\d{14}-([0-9a-f]{12})$`)

func commit(archived string, build *debug.BuildInfo) (hash string, modified bool) {
	// An archive may be unpacked within another repository, whose commit Go would record.
	if !strings.HasPrefix(archived, "$") {
		return archived, false
	}
	if m := pseudoVersion.FindStringSubmatch(build.Main.Version); m != nil {
		hash = m[1]
	}
	for _, s := range build.Settings {
		switch s.Key {
		case "vcs.revision":
			hash = s.Value
		case "vcs.modified":
			modified = s.Value == "true"
		}
	}
	return hash, modified
}
