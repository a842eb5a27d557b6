package starter

import (
	"flag"
	"os"
	"strings"
	"testing"
)

var record = flag.Bool("record", false, "add the rules' present forms to versions.txt")

// A form that is not listed would pass for the user's own edit in the next release.
func TestVersionsListEveryRule(t *testing.T) {
	var lines []string
	for _, p := range RulesOf(Packs()...) {
		// It must be the last form of its name, or going back to an earlier one would not be a new edition.
		latest := strings.LastIndex(versions, " "+p.Name+"\n") + len(" "+p.Name)
		if !strings.HasSuffix(versions[:min(latest, len(versions))], version(p.Rule)) {
			lines = append(lines, version(p.Rule)+"\n")
		}
	}
	missing := strings.Join(lines, "")
	switch {
	case missing == "":
	case *record:
		if err := os.WriteFile("versions.txt", []byte(versions+missing), 0o644); err != nil {
			t.Fatal(err)
		}
	default:
		t.Errorf("versions.txt lacks these; run go test ./statecore/starter -run Versions -record\n%s", missing)
	}
}
