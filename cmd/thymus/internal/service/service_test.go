package service

import (
	"encoding/xml"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/internal/testkit"
)

var awkward = []string{"/opt/my bin/thymus", "--data", `/d/100% "$HOME" \ <a&b>'`}

func TestAUnitKeepsEachWordAsText(t *testing.T) {
	got := string(testkit.Must(systemd("/h").Definition(awkward, "")))
	if want := "\nExecStart=:" + `"/opt/my bin/thymus" "--data" "/d/100%% \"$HOME\" \\ <a&b>'"` + "\n"; !strings.Contains(got, want) {
		t.Errorf("got %s", got)
	}
}

func TestAPlistReadsBack(t *testing.T) {
	var plist struct {
		Arguments []string `xml:"dict>array>string"`
		Strings   []string `xml:"dict>string"`
	}
	testkit.OK(xml.Unmarshal(testkit.Must(launchd("/h").Definition(awkward, "/d/<log>")), &plist))
	testkit.Equal(t, "arguments", plist.Arguments, awkward)
	testkit.Equal(t, "label and log", plist.Strings, []string{label, "/d/<log>"})
}

func TestALineBreakIsRefused(t *testing.T) {
	for _, m := range []*Manager{systemd("/h"), launchd("/h")} {
		_, err := m.Definition([]string{"thymus", "/d\nExecStartPost=/bin/x"}, "")
		testkit.WantError(t, err, "cannot hold")
	}
}
