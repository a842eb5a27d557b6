package version

import (
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/internal/testkit"
)

func TestCommitOfEachKindOfBuild(t *testing.T) {
	const unset, pseudo = "$unset", "v0.1.1-0.20260102030405-0123456789ab"
	clone := []debug.BuildSetting{{Key: "vcs.revision", Value: "0123456789abcdef"}, {Key: "vcs.modified", Value: "true"}}
	for _, c := range []struct {
		name, archived, module string
		settings               []debug.BuildSetting
		want                   string
	}{
		{"a clone", unset, pseudo + "+dirty", clone, "0123456789abcdef true"},
		{"go install of a commit", unset, pseudo, nil, "0123456789ab false"},
		{"go install of a tag", unset, "v0.1.0", nil, " false"},
		{"an archive in another clone", "fedcba", "(devel)", clone, "fedcba false"},
	} {
		hash, modified := commit(c.archived, &debug.BuildInfo{Main: debug.Module{Version: c.module}, Settings: c.settings})
		testkit.Equal(t, c.name, fmt.Sprint(hash, " ", modified), c.want)
	}
}

func TestEverythingThatShipsHasThisVersion(t *testing.T) {
	for file, form := range map[string]string{
		"sdk/python/pyproject.toml":   "\nversion = %q\n",
		"sdk/typescript/package.json": `"version": %q`,
	} {
		if want := fmt.Sprintf(form, Number); !strings.Contains(string(testkit.Must(os.ReadFile("../../../"+file))), want) {
			t.Errorf("%s lacks %s", file, want)
		}
	}
}
