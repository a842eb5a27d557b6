package console

import (
	"strings"
	"testing"

	"github.com/thymus-network/thymus/internal/incident"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/testkit"
)

func TestTheOutboxAsksAboutEachRecordedValue(t *testing.T) {
	t.Parallel()
	d := newDesk(t, t.TempDir())
	d.addRule(`{name: frozen, match: {tool: scale}, when: args.cluster == "zephyr"}`)
	d.gate("default", "run: r, op: call, tool: scale, args: {cluster: zephyr}")
	cid := testkit.Must(control.Build.Call(t.Context(), d.Client(), incident.DraftRequest{Violation: "frozen"})).CID

	const box = `type="checkbox" name="confirm" value="zephyr" required`
	testkit.Equal(t, "it has a box to tick", strings.Contains(d.page(t, "preview?cid="+cid), box), true)
	d.act(t, "publish?cid="+cid, "network=public", 422, "zephyr")
	d.act(t, "publish?cid="+cid, "network=public&confirm=zephyr", 200, "Published")
	testkit.Equal(t, "it asks again", strings.Contains(d.page(t, "preview?cid="+cid), box), false)
}
