package console

import (
	"net/http"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/internal/testkit"
)

func TestTheCatalogueIsBrowsedAndSwitched(t *testing.T) {
	d := newDesk(t, t.TempDir())
	wantText(t, d.page(t, "search?q=helm+uninstall"), "pack containers", "Uninstalling or rolling back a Helm release")
	wantText(t, d.page(t, "pack?name=git"), "git-stash-dropped")
	wantText(t, d.page(t, "entry?name=container-volumes-deleted"), "It is not at the gate", "docker compose down", "https://github.com/")

	d.act(t, "add-pack", "name=kontainers", http.StatusBadRequest, "there is no pack")
	d.act(t, "add-pack", "name=containers", http.StatusOK, "Turned on")
	wantText(t, d.page(t, "entry?name=container-volumes-deleted"), "It is at the gate")

	call := testkit.Event(`op: call, tool: Bash, args: {command: "helm uninstall '<b>'"}, context: {cwd: /p}`)
	allowed := testkit.Must(d.Store.Allow(t.Context(), "default", false, call))
	page := d.page(t, "catalogue")
	wantText(t, page, "run helm uninstall", "Turn off")
	if !strings.Contains(page, "uninstall &lt;b&gt;") {
		t.Error("the command is not escaped:", page)
	}
	d.act(t, "disallow", "id="+allowed[0].ID, http.StatusOK, "No longer allowed")
	d.act(t, "remove-pack", "name=containers", http.StatusOK, "Turned off")
	if page := d.page(t, "catalogue"); strings.Contains(page, "helm uninstall") || strings.Contains(page, "Turn off") {
		t.Error("the allowance or the pack is still there:", page)
	}
}
