//go:build unix

package packaging_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/internal/testkit/sharedtest"
)

// The real program takes minutes to build for a release, so this one stands in. make dist-check tries the real one.
const standIn = `package main

import (
	"os"

	_ "example.com/thymus/borrowed"
)

func main() {
	if os.Args[1] == "man" {
		os.MkdirAll(os.Args[2], 0o755)
		os.WriteFile(os.Args[2]+"/thymus.1", []byte(".TH"), 0o644)
	}
}
`

// slowGo stands in for go, and holds back the build of the program that SLOW names.
const slowGo = `#!/bin/sh
case "$* " in *" -o "*/dist/*"/$SLOW "*) sleep 1 ;; esac
PATH=${PATH#*:} exec go "$@"
`

func TestDistIsCompleteAndReproducible(t *testing.T) {
	sharedtest.Programs(t, "goreleaser", "git", "shasum", "dpkg-deb")
	repo := t.TempDir()
	for name, text := range map[string]string{
		"go.mod":                           "module example.com/thymus\n",
		"cmd/thymus/main.go":               standIn,
		"cmd/thymus-hook/main.go":          "package main\n\nfunc main() {}\n",
		"internal/base/version/version.go": "package version\n\nconst Number = \"1.2.3\"\n",
		"borrowed/borrowed.go":             "package borrowed\n",
		"borrowed/LICENSE":                 "another's licence",
		"LICENSE":                          "our licence",
		"README.md":                        "",
		"SECURITY.md":                      "",
		"docs/install.md":                  "",
		"examples/a/rule.yaml":             "",
		"slow/go":                          slowGo,
	} {
		path := filepath.Join(repo, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.CopyFS(filepath.Join(repo, "packaging"), os.DirFS(".")); err != nil {
		t.Fatal(err)
	}
	run := func(script string, want ...string) string {
		t.Helper()
		cmd := exec.Command("bash", "-ec", script)
		cmd.Dir = repo
		cmd.Env = append(os.Environ(), "ARCH="+runtime.GOARCH, "GIT_CONFIG_GLOBAL="+os.DevNull)
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", script, err, out)
		}
		for _, text := range want {
			if !strings.Contains(string(out), text) {
				t.Errorf("%s does not print %q:\n%s", script, text, out)
			}
		}
		return string(out)
	}
	run(`git init -q; git add .; git -c user.name=a -c user.email=a@example.com commit -qm first
		chmod +x slow/go; PATH=$PWD/slow:$PATH SLOW=thymus packaging/dist linux/$ARCH`)

	folder := "thymus_1.2.3_linux_" + runtime.GOARCH
	sums := run(`cd dist; shasum -a 256 --quiet -c SHA256SUMS; cat SHA256SUMS`, folder+".tar.gz\n", "thymus_1.2.3_"+runtime.GOARCH+".deb\n")
	run(`tar -xzf dist/*.tar.gz; cd `+folder+`; ./thymus version; ./thymus-hook
		cat LICENSE README.md SECURITY.md docs/install.md examples/a/rule.yaml man/man1/thymus.1 THIRD-PARTY-NOTICES.txt
		cat completions/{thymus.bash,_thymus,thymus.fish,thymus.ps1}`, "\nGo/LICENSE\n", "another's licence")
	run(`dpkg-deb --field dist/*.deb; dpkg-deb --contents dist/*.deb; dpkg-deb --info dist/*.deb conffiles`,
		"Version: 1.2.3\n", "./usr/bin/thymus\n", "./usr/bin/thymus-hook\n", "/man1/thymus.1.gz\n",
		"/THIRD-PARTY-NOTICES.txt\n", "\n/etc/thymus/config.yaml\n")

	// A later build, in other circumstances, and with the other program the slower one.
	run(`rm -r dist; echo stray >docs/stray.md; umask 077
		PATH=$PWD/slow:$PATH SLOW=thymus-hook TZ=Asia/Tokyo packaging/dist linux/$ARCH; cat dist/SHA256SUMS`, sums)
}
