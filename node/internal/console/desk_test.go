package console

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/operator/captoken"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/claim"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

const operatorToken = "the operator's own token"

// A desk is a signed-in console on a real store, with no peers and no background work.
type desk struct {
	*control.Service
	http.Handler
	cookie *http.Cookie
	key    string
}

type noPeers struct{ control.Peering }

func (noPeers) Progress() control.Progress { return control.Progress{} }

func newDesk(t testing.TB, dir string) *desk {
	d := &desk{Service: control.NewService(testkit.Store(t, dir), capsule.NewKey(), immune.Settings{}, snapshot.Policy{})}
	d.Node = &control.Serving{Network: noPeers{}, Sessions: captoken.NewSessions(captoken.NewGuard(captoken.Keys{}, "", operatorToken))}
	s := testkit.Must(d.Node.Sessions.SignIn(operatorToken))
	d.Handler, d.cookie, d.key = New(d.Service), cookie(httptest.NewRequest(http.MethodGet, "/", nil), s.Cookie), s.Key
	return d
}

func (d *desk) send(method, path, form string) *httptest.ResponseRecorder {
	r, w := httptest.NewRequest(method, Prefix+path, strings.NewReader(form)), httptest.NewRecorder()
	r.AddCookie(d.cookie)
	r.Header.Set(keyHeader, d.key)
	d.ServeHTTP(w, r)
	return w
}

func (d *desk) page(t testing.TB, path string) string {
	t.Helper()
	w := d.send(http.MethodGet, "pages/"+strings.TrimPrefix(path, "#/"), "")
	if w.Code != http.StatusOK {
		t.Fatalf("%s: %d %s", path, w.Code, w.Body)
	}
	return w.Body.String()
}

func (d *desk) gate(ns, fields string) statecore.Decision {
	return testkit.Must(d.Store.Gate(context.Background(), ns, testkit.Event(fields)))
}

func (d *desk) addRule(yaml string) {
	testkit.OK(d.Store.Update(context.Background(), func(tx *statecore.Tx) error {
		return tx.SetRule(statecore.Installed{Rule: testkit.Rule(yaml).Rule})
	}))
}

// receive takes in a capsule with a rule of its own. Its verdict is given, to spare the retest.
func (d *desk) receive(n int, key *capsule.Key, verdict capsule.Verdict) string {
	c := testkit.Capsule()
	c.Title, c.Failure.Rule.When = fmt.Sprint("An order is refunded twice, case ", n), fmt.Sprint(c.Failure.Rule.When, " && args.id != ", n)
	c.Repair = []rules.Rule{c.Failure.Rule}
	sealed := testkit.Must(capsule.Seal(c, key))
	testkit.Must(d.Registry.Receive(context.Background(), sealed))
	testkit.Must(d.Registry.Conclude(context.Background(), registry.Job{Sealed: sealed, Trusted: true}, &capsule.Report{Verdict: verdict}))
	return sealed.CID
}

// prove puts an order, makes n claims about it, and returns the id of the last.
func (d *desk) prove(n int) (id string) {
	ctx, operator := context.Background(), d.Client()
	testkit.Must(control.RegisterPack.Call(ctx, operator, testkit.Must(os.ReadFile("../../../examples/claims/refunds-pack.json"))))
	d.gate("default", "op: put, type: order, id: A7, body: {status: paid, condition: good}")
	request := claim.Request{Domain: "refunds/v1", Template: "return", Assertion: claim.Assertion{Predicate: "refund_due", Subject: "A7"}}
	for _, role := range []string{"order", "inspection"} {
		request.Premises = append(request.Premises, claim.Premise{Kind: claim.State, Role: role, ObjectID: "A7"})
	}
	for range n {
		id = testkit.Must(control.SubmitClaim.Call(ctx, operator, control.NewClaim{Claim: request})).Claim.ID
	}
	return id
}
