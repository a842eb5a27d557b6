package statecore_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/rules"
)

const (
	uninstalls = `{name: uninstall, match: {does: run}, when: 'found(commands("helm uninstall"))', action: ask}`
	settings   = `{name: settings, match: {does: write}, when: 'unapproved(writes().filter(f, f.path.endsWith(".conf")))', action: ask}`
)

func shellCall(run, cwd, command string) string {
	return fmt.Sprintf(`op: call, run: %s, tool: Bash, args: {command: %q}, context: {cwd: %s, home: /h}`, run, command, cwd)
}

func TestAYesHoldsForOneFileInOneRun(t *testing.T) {
	n := newNode(t, settings, uninstalls)
	held := n.expect(shellCall("r", "/p", "echo a > app.conf"), rules.Ask)
	n.expect(shellCall("r", "/p", "echo b > app.conf"), rules.Ask)
	testkit.Must(n.Approve(t.Context(), "default", n.expect(shellCall("r", "/p", "echo c > app.conf"), rules.Ask).Seq))
	testkit.Must(n.Decline(t.Context(), "default", held.Seq, ""))
	for range 2 {
		n.expect(`op: call, run: r, tool: Edit, args: {file_path: /p/app.conf, old_string: a, new_string: b}`, rules.Allow)
		n.expect(shellCall("r", "/p", "echo a > app.conf; echo a > other.conf"), rules.Ask)
		n.expect(shellCall("another", "/p", "echo a > app.conf"), rules.Ask)
		n.restart()
	}

	// A rule that says found asks each time.
	uninstall := shellCall("r", "/p", "helm uninstall shop")
	testkit.Must(n.Approve(t.Context(), "default", n.expect(uninstall, rules.Ask).Seq))
	n.expect(uninstall, rules.Ask)
}

// Such a host reports only that the call was made.
func TestAYesAtTheHostsOwnPromptHoldsToo(t *testing.T) {
	for outcome, then := range map[string]rules.Action{"result: done": rules.Allow, "error: refused": rules.Ask} {
		n := newNode(t, settings)
		call := shellCall("r", "/p", "echo a > app.conf") + ", call_id: c1"
		n.expect(call, rules.Ask)
		testkit.OK(n.Witness(t.Context(), "default", testkit.Event(call+", "+outcome)))
		n.expect(shellCall("r", "/p", "echo b >> app.conf"), then)
	}
}

func TestAnAllowanceCoversOneThingInOneProject(t *testing.T) {
	n := newNode(t, uninstalls, `{name: no-reboot, match: {does: run}, when: 'runs("reboot")'}`)
	made := testkit.Must(n.Allow(t.Context(), "default", false, testkit.Event(shellCall("", "/p", "helm uninstall shop"))))
	testkit.Equal(t, "allowances", len(made), 1)
	n.restart()
	for command, want := range map[string]rules.Action{
		"helm uninstall shop":                        rules.Allow,
		"make && sudo helm uninstall shop":           rules.Allow,
		"helm uninstall shop -n prod":                rules.Ask,
		"helm uninstall shop; helm uninstall ledger": rules.Ask,
		"KUBECONFIG=prod helm uninstall shop":        rules.Ask,
		"ssh box helm uninstall shop":                rules.Ask,
		"cd ../other && helm uninstall shop":         rules.Ask,
		"cd prod && helm uninstall shop":             rules.Ask,
		"dotenv -e prod.env -- helm uninstall shop":  rules.Ask,
		"source prod.env; helm uninstall shop":       rules.Ask,
		"helm uninstall shop && reboot":              rules.Deny,
	} {
		n.expect(shellCall("r", "/p", command), want)
	}
	n.expect(shellCall("r", "/p/charts", "cd .. && helm uninstall shop"), rules.Allow)
	n.expect(shellCall("r", "/p2", "cd /p && helm uninstall shop"), rules.Ask)

	// A rule that singles nothing out is lifted for just that call.
	denied := n.expect(shellCall("r", "/p", "reboot"), rules.Deny)
	if _, err := n.AllowStopped(t.Context(), "default", denied.Seq, false); err == nil {
		t.Error("a denial was lifted without force")
	}
	testkit.Must(n.AllowStopped(t.Context(), "default", denied.Seq, true))
	n.expect(shellCall("r", "/p", "reboot"), rules.Allow)
	n.expect(shellCall("r", "/p", "reboot now"), rules.Deny)

	testkit.OK(n.Update(t.Context(), func(tx *statecore.Tx) error {
		_, err := tx.Disallow(made[0].ID)
		return err
	}))
	n.expect(shellCall("r", "/p", "helm uninstall shop"), rules.Ask)
	n.staysWhole()
}

func TestNothingIsAllowedForAllProjects(t *testing.T) {
	n := newNode(t, uninstalls)
	for _, cwd := range []string{"/h", "/", `""`} {
		call := testkit.Event(shellCall("", cwd, "helm uninstall shop"))
		if _, err := n.Allow(t.Context(), "default", false, call); !errors.Is(err, statecore.ErrInvalid) {
			t.Errorf("in %s: got %v", cwd, err)
		}
	}
}
