//go:build unix

package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/internal/testkit/sharedtest"
)

// A step is a block of commands, and the block of output that may follow it.
var step = regexp.MustCompile("(?s)```sh\n(.*?)```\n(?:\n```text\n(.*?)```)?")

// prelude ends the nodes with the script, cuts short a wait that never ends, and
// waits for a node to say where it listens, as a person would.
const prelude = `set -e -o pipefail
trap 'kill $(jobs -p) 2>&- || true; wait' EXIT
sleep() { [ $SECONDS -lt 120 ] || exit 9; command sleep 0.02; }
started() { until grep -qs ^peers "$1"; do kill -0 $!; sleep; done; cat "$1"; rm "$1"; }
`

var (
	inBackground = regexp.MustCompile(`(?m)^(thymus node.*) &$`)
	failing      = regexp.MustCompile(`(?m)^(.*\S) +# exits with (\d)$`)
)

const endOfStep = "--- end of step ---\n"

// follow runs a page's commands word for word, but for its ports, in an empty home
// directory, and then some more. Each line of output that the page shows must come.
func follow(t *testing.T, page string, more ...string) string {
	home := t.TempDir()
	testkit.OK(os.Symlink(testkit.Must(filepath.Abs("../../examples")), filepath.Join(home, "examples")))
	return followIn(t, home, page, more...)
}

func followIn(t *testing.T, home, page string, more ...string) string {
	sharedtest.Programs(t, "bash", "curl", "jq")
	defer endNodes(home)
	ports := strings.NewReplacer(":8080", ":"+freePort(), ":8081", ":"+freePort(), ":8082", ":"+freePort())
	steps := step.FindAllStringSubmatch(ports.Replace(string(testkit.Must(os.ReadFile("../../docs/"+page)))), -1)
	script := []string{prelude}
	for _, s := range steps {
		commands := inBackground.ReplaceAllString(s[1], `$1 >.started & started .started`)
		script = append(
			script,
			failing.ReplaceAllString(commands, `code=0; $1 || code=$$?; [ $$code = $2 ]`),
			"printf -- '"+endOfStep+"'\n",
		)
	}
	cmd := exec.Command("bash", "-c", strings.Join(script, "")+strings.Join(more, "\n"))
	cmd.Dir, cmd.Env = home, []string{"HOME=" + home, "PATH=" + plainPath(t), "no_proxy=*"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", page, err, out)
	}
	for i, printed := range strings.Split(string(out), endOfStep)[:len(steps)] {
		if line := firstMissing(steps[i][2], printed); line != "" {
			t.Errorf("%s shows\n%s\nbut\n%sprints\n%s", page, line, steps[i][1], printed)
		}
	}
	return strings.ReplaceAll(string(out), endOfStep, "")
}

// plainPath has the programs that pages use, and none of this machine's coding agents.
func plainPath(t *testing.T) string {
	dir := t.TempDir()
	for name := range strings.FieldsSeq("base64 cat cosign curl grep jq mkdir rm seq sh sleep thymus wc") {
		if path, err := exec.LookPath(name); err == nil {
			testkit.OK(os.Symlink(path, filepath.Join(dir, name)))
		}
	}
	return dir
}

// firstMissing looks for the shown lines among those printed, in order. "…" stands for any text.
func firstMissing(shown, printed string) string {
	printed = levelled(printed)
	for line := range strings.Lines(shown) {
		pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(levelled(line))), "…", ".*")
		if pattern == "" || pattern == ".*" {
			continue
		}
		at := regexp.MustCompile("(?m)^ ?" + pattern + " ?$").FindStringIndex(printed)
		if at == nil {
			return line
		}
		printed = printed[at[1]:]
	}
	return ""
}

var timeOrSpaces = regexp.MustCompile(`(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d| )+`)

// levelled takes out what differs each time: the times that people are shown, and the widths of columns.
func levelled(text string) string { return timeOrSpaces.ReplaceAllString(text, " ") }

func freePort() string {
	listener := testkit.Must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}

func TestShownOutputMustComeInOrder(t *testing.T) {
	const printed = "id   did:key:z6MkA\n\nv3  2026-03-02 09:00:00  deny\n"
	testkit.Equal(t, "as printed", firstMissing("id  did:key:…\n\nv3 2027-01-01 10:00:00 deny\n", printed), "")
	testkit.Equal(t, "another word", firstMissing("v3 allow\n", printed), "v3 allow\n")
	testkit.Equal(t, "part of a line", firstMissing("v3\n", printed), "v3\n")
	testkit.Equal(t, "another order", firstMissing("v3 …\nid …\n", printed), "id …\n")
}

func TestWalkThroughs(t *testing.T) {
	t.Parallel()
	for _, page := range []string{"start-coding-agent.md", "start-fleet.md", "start-partners.md", "start-agentstate.md"} {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			home := t.TempDir()
			if page == "start-agentstate.md" {
				testkit.OK(os.CopyFS(filepath.Join(home, "agentstate"), os.DirFS("../../examples/agentstate")))
			}
			followIn(t, home, page)
		})
	}
}

func TestExamplesOnReferencePages(t *testing.T) {
	t.Parallel()
	for _, page := range []string{"adoption.md", "capsules.md", "feeds.md", "learning.md", "temporal.md"} {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			follow(t, page)
		})
	}
}

func TestBundlesWalkThrough(t *testing.T) {
	t.Parallel()
	if out := follow(t, "bundles.md"); !strings.Contains(out, "seal: did:key:") || !strings.Contains(out, "Imported the run r1, 4 events") {
		t.Error(out)
	}
}

func TestClaimsWalkThrough(t *testing.T) {
	t.Parallel()
	out := follow(t, "claims.md")
	seen := regexp.MustCompile(`"decision":"\w+"|The proof holds|claim:challenge-upheld|is valid`).FindAllString(out, -1)
	testkit.Equal(t, out, seen, `["decision":"deny" "decision":"allow" The proof holds "decision":"deny" claim:challenge-upheld is valid]`)
}

func TestConsoleWalkThrough(t *testing.T) {
	if out := follow(t, "console.md"); !strings.Contains(out, "/#ticket=") {
		t.Errorf("no link in:\n%s", out)
	}
}

func TestCosignVerifiesACapsuleAndNoOther(t *testing.T) {
	t.Parallel()
	sharedtest.Programs(t, "cosign")
	const again = `echo >> signed.bin; ` +
		`cosign verify-blob --key publisher.pem --signature signature.b64 --insecure-ignore-tlog signed.bin || echo refused`
	if out := follow(t, "protocol.md", again); strings.Count(out, "Verified OK") != 1 || !strings.HasSuffix(out, "refused\n") {
		t.Error(out)
	}
}
