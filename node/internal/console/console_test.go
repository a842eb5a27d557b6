package console

import (
	"fmt"
	"html"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/internal/testkit/property"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/snapshot"
	"github.com/thymus-network/thymus/statecore/starter"
)

func wantText(t *testing.T, page string, texts ...string) {
	t.Helper()
	shown := strings.Join(strings.Fields(html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(page, ""))), " ")
	for _, text := range texts {
		if !strings.Contains(shown, text) {
			t.Errorf("no %q in: %s", text, shown)
		}
	}
}

func (d *desk) act(t *testing.T, action, form string, status int, want string) {
	t.Helper()
	if w := d.send(http.MethodPost, "actions/"+action, form); w.Code != status || !strings.Contains(w.Body.String(), want) {
		t.Errorf("%s: got %d %s, want %d with %q", action, w.Code, w.Body, status, want)
	}
}

func TestEveryRouteNeedsBothHalvesOfASession(t *testing.T) {
	d, other := newDesk(t, t.TempDir()), newDesk(t, t.TempDir())
	routes := []string{"GET changes", "POST sign-out"}
	for name := range pages {
		routes = append(routes, "GET pages/"+name)
	}
	for name := range actions {
		routes = append(routes, "POST actions/"+name)
	}
	for _, route := range routes {
		method, path, _ := strings.Cut(route, " ")
		status := func(cookie *http.Cookie, headers ...string) int {
			r, w := httptest.NewRequest(method, Prefix+path, nil), httptest.NewRecorder()
			r.AddCookie(cookie)
			for pair := range slices.Chunk(headers, 2) {
				r.Header.Set(pair[0], pair[1])
			}
			d.ServeHTTP(w, r)
			return w.Code
		}
		testkit.Equal(t, route+" with the cookie alone", status(d.cookie), 401)
		testkit.Equal(t, route+" with the key alone", status(other.cookie, keyHeader, d.key), 401)
		testkit.Equal(t, route+" with another node's session", status(other.cookie, keyHeader, other.key), 401)
		if method == http.MethodPost {
			testkit.Equal(t, route+" from another port", status(d.cookie, keyHeader, d.key, "Sec-Fetch-Site", "same-site"), 403)
			testkit.Equal(t, route+" from another site", status(d.cookie, keyHeader, d.key, "Origin", "https://shop.test"), 403)
		}
	}
	testkit.Equal(t, "signing out", d.send(http.MethodPost, "sign-out", "").Code, 200)
	testkit.Equal(t, "a page afterwards", d.send(http.MethodGet, "pages/overview", "").Code, 401)
}

func TestTheSignInPageAndItsCookie(t *testing.T) {
	d, w := newDesk(t, t.TempDir()), httptest.NewRecorder()
	d.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/", nil))
	wantText(t, w.Body.String(), "Sign in", "thymus ui")
	wantText(t, w.Header().Get("Content-Security-Policy"),
		"default-src 'none'; script-src 'self'; style-src 'self';", "frame-ancestors 'none'")

	w = httptest.NewRecorder()
	d.ServeHTTP(w, httptest.NewRequest(http.MethodPost, "https://localhost:8443/console/sign-in",
		strings.NewReader("token="+url.QueryEscape(operatorToken+"\r\n"))))
	wantText(t, w.Header().Get("Set-Cookie"), "thymus-8443=", "Path=/console/; HttpOnly; Secure; SameSite=Strict")
	d.act(t, "backtest", "rules="+strings.Repeat("x", maxForm), 413, "limit of 1 MiB")
}

// walk follows a list to its end, and returns the keys of its rows.
func (d *desk) walk(t *testing.T, path, attribute string) (keys []string) {
	row, next := regexp.MustCompile(`<(?:tr|article|li)[^>]* `+attribute+`="([^"]*)"`), regexp.MustCompile(`rel="next" href="([^"]*)"`)
	for {
		page := d.page(t, path)
		for _, found := range row.FindAllStringSubmatch(page, -1) {
			keys = append(keys, found[1])
		}
		found := next.FindStringSubmatch(page)
		if found == nil {
			return keys
		}
		path = html.UnescapeString(found[1])
	}
}

func TestListsHaveEachThingOnce(t *testing.T) {
	d := newDesk(t, t.TempDir())
	friend, stranger := capsule.NewKey(), capsule.NewKey()
	testkit.OK(d.Registry.Trust(t.Context(), friend.ID(), ""))
	var held, runs []string
	for i := range 2 * pageSize {
		held = slices.Insert(held, i/pageSize*pageSize, d.receive(i, []*capsule.Key{friend, stranger}[i/pageSize], capsule.NeedsReview))
		runs = slices.Insert(runs, 0, fmt.Sprint("r", i))
	}
	testkit.Equal(t, "held capsules, strangers' last", d.walk(t, "inbox", "data-key"), held)
	d.act(t, "reject?cid="+held[3], "", 200, "Rejected")
	testkit.Equal(t, "rejected capsules", d.walk(t, "inbox?status=rejected", "data-key"), held[3:4])
	testkit.Equal(t, "the others", d.walk(t, "inbox?status=held", "data-key"), slices.Delete(held, 3, 4))

	// The runs are interleaved, and each writes one object of its own and one that all share.
	for i := range runs {
		d.gate("default", fmt.Sprintf("run: r%d, op: put, type: t, id: own-%[1]d, body: {}", i))
	}
	for i := range runs {
		d.gate("default", fmt.Sprintf("run: r%d, op: put, type: t, id: shared, body: {}", i))
	}
	testkit.Equal(t, "runs", d.walk(t, "runs", "data-key"), runs)
	testkit.Equal(t, "runs by name", d.walk(t, "runs?name=r", "data-key"), slices.Sorted(slices.Values(runs)))
	testkit.Equal(t, "runs of one name", d.walk(t, "runs?name=r49", "data-key"), []string{"r49"})
	testkit.Equal(t, "objects", len(d.walk(t, "objects", "data-key")), len(runs)+1)
	testkit.Equal(t, "revisions", len(slices.Compact(d.walk(t, "object?id=shared", "data-key"))), len(runs))

	testkit.Must(d.Store.Import(t.Context(), "long",
		testkit.Run("r", event.OK, slices.Repeat([]string{testkit.Refund("a")}, 2*eventsInPage+1)...)))
	testkit.Equal(t, "events", len(slices.Compact(d.walk(t, "run?ns=long&run=r", "id"))), 2*eventsInPage+1)
	testkit.Equal(t, "the page of one event", d.walk(t, "run?ns=long&run=r&at=201", "id"), []string{"e201"})
}

func TestEveryPageOfAnEmptyNodeAndOfBadAddresses(t *testing.T) {
	d := newDesk(t, t.TempDir())
	for name := range pages {
		for _, query := range []string{
			"", "?before=x&from=-3&at=1e99&seq=99999999999999999999&after=%21&status=x&period=x",
			"?ns=%00&cid=x&name=x&id=x&run=x&from=999",
		} {
			if w := d.send(http.MethodGet, "pages/"+name+query, ""); w.Code >= 500 || !strings.Contains(w.Body.String(), "<h1>") {
				t.Errorf("%s%s: %d %s", name, query, w.Code, w.Body)
			}
		}
	}
	for name := range actions {
		if w := d.send(http.MethodPost, "actions/"+name, ""); w.Code >= 500 {
			t.Errorf("%s: %d %s", name, w.Code, w.Body)
		}
	}
}

func TestStopsAreCountedOnceEach(t *testing.T) {
	d := newDesk(t, t.TempDir())
	d.addRule("{name: no, match: {tool: drop}, action: deny}")
	d.addRule("{name: ask, match: {tool: [drop, deploy]}, action: ask}")
	d.addRule("{name: look, match: {tool: '*'}, action: watch}")
	for round := 1; round <= 2; round++ {
		for _, tool := range []string{"drop", "deploy", "deploy", "list", "list", "list"} {
			d.gate(fmt.Sprint("ns", round), "op: call, tool: "+tool)
		}
		for _, p := range periods {
			wantText(t, d.page(t, "overview?period="+p.Name),
				fmt.Sprintf("%d denied%d held for a person%d patched", round, 2*round, 3*round))
		}
	}
	testkit.OK(d.Store.View(t.Context(), func(v statecore.View) error {
		testkit.Equal(t, "the head an hour ago", testkit.Must(v.Ledger().HeadAt("ns1", time.Now().Add(-time.Hour))), 0)
		testkit.Equal(t, "the head now", testkit.Must(v.Ledger().HeadAt("ns1", time.Now())), 6)
		return nil
	}))
}

func TestAnAgentInFailSafeIsShownAndReleased(t *testing.T) {
	d := newDesk(t, t.TempDir())
	d.addRule("{name: never-drop, match: {tool: drop}, critical: true}")
	d.gate("lab", "agent: intern, run: r, op: call, tool: drop")
	wantText(t, d.page(t, "overview"), "An agent is in fail-safe")
	wantText(t, d.page(t, "approvals"), `In fail-safe: agent "intern"`, "never-drop")
	testkit.Equal(t, "before", d.gate("lab", "agent: intern, op: call, tool: list").Action, rules.Deny)
	d.act(t, "release?ns=lab&violation=lab%2Fv1", "", 200, "Released")
	testkit.Equal(t, "after", d.gate("lab", "agent: intern, op: call, tool: list").Action, rules.Allow)
}

func TestRulesReadBackAsTheyAreShown(t *testing.T) {
	same := func(t interface{ Fatalf(string, ...any) }, r rules.Rule) {
		shown := visible(ruleYAML(r))
		back, err := rules.Parse("rule", []byte(shown))
		if err != nil || string(testkit.Must(jsonv.Marshal(back[0].Rule))) != string(testkit.Must(jsonv.Marshal(r))) {
			t.Fatalf("%+v is shown as\n%s\nand reads back otherwise: %v", r, shown, err)
		}
	}
	for _, p := range starter.Rules() {
		same(t, p.Rule)
	}
	for _, file := range testkit.Must(filepath.Glob("../../../examples/*/*.yaml")) {
		programs, _ := rules.Load(file) // some are tests of rules
		for _, p := range programs {
			same(t, p.Rule)
		}
	}
	property.Check(t, func(t *rapid.T) {
		r := testkit.Rule(testkit.RefundOnce).Rule
		text := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
			"true", "1e3", "null", "a: b", "x\n y\n", "\x7f", "2001-01-01", "<<",
		}))
		r.Params = map[string]any{"p": text.Draw(t, "param")}
		same(t, r)
	})
}

func TestADraftCanBeDiscardedAndBuiltAgainAndOutlivesItsRun(t *testing.T) {
	d := newDesk(t, t.TempDir())
	var working sync.WaitGroup
	working.Go(func() { d.Run(t.Context(), slog.New(slog.DiscardHandler)) })
	t.Cleanup(working.Wait)
	d.addRule(testkit.RefundOnce)
	for range 2 {
		d.gate("default", "run: private-run, "+testkit.Refund("secret-order"))
	}
	d.act(t, "draft?violation=v2", "", 200, "Drafted")
	cid := d.walk(t, "outbox", "data-key")[0]
	d.act(t, "reject?cid="+cid, "", 200, "Discarded")
	d.act(t, "draft?violation=v2", "", 200, cid)
	testkit.Equal(t, "its status", testkit.Must(d.Registry.Get(t.Context(), cid)).Status, registry.Draft)
	wantText(t, d.page(t, "preview?cid="+cid), "private-run", "secret-order")
	testkit.Must(d.Store.Erase(t.Context(), statecore.Erasure{Run: "private-run", Reason: "asked for"}))
	wantText(t, d.page(t, "preview?cid="+cid), "does not have the run")
	wantText(t, d.page(t, "overview"), "No rule has objected")
	d.act(t, "publish?cid="+cid, "", 400, "choose a network")
	d.act(t, "publish?cid="+cid, "network=public", 200, "when they connect")
	d.act(t, "revoke?cid="+cid, "", 200, "Revoked")
	testkit.Equal(t, "revoked capsules", d.walk(t, "outbox?status=retracted", "data-key")[:1], []string{cid})
}

func TestStatePages(t *testing.T) {
	d := newDesk(t, t.TempDir())
	id := d.prove(1)
	wantText(t, d.page(t, "claims"), `refund_due "A7"`, "proved")
	_, proof, _ := strings.Cut(d.page(t, "proof?id="+id), `class="graph"`)
	testkit.Equal(t, "boxes and edges", []int{strings.Count(proof, `class="box"`), strings.Count(proof, `<path d="M`)}, []int{4, 3})

	good := testkit.Must(d.Store.TakeSnapshot(t.Context(), "default", snapshot.Request{}))
	d.addRule("{name: look, match: {op: put}, action: watch}")
	d.gate("default", "op: put, type: order, id: A7, body: {status: lost, notes: [1]}")
	d.act(t, "take-snapshot", "", 200, "1 object")
	wantText(t, d.page(t, "snapshots"), good.ID[:12]+" last known good", "after "+good.ID[:6])
	d.gate("default", "op: delete, type: order, id: A7")
	wantText(t, d.page(t, "object?id=A7"), "Deleted",
		`body.condition"good"body.notes[1]body.status"paid""lost"`, "Created", "It is deleted")

	wantText(t, d.page(t, "chains"), "Not verified")
	d.act(t, "verify", "", 200, "")
	wantText(t, d.page(t, "chains"), "Every chain is whole")
}

func TestLanesJoinEachSnapshotToItsParents(t *testing.T) {
	of := func(id string, parents ...string) snapshot.Info {
		return snapshot.Info{ID: id, Manifest: snapshot.Manifest{Parents: parents}}
	}
	// c follows b, and a restore of a.
	rows, width := drawLanes([]snapshot.Info{of("c", "b", "a"), of("b", "a"), of("a")})
	const left, right = laneWidth / 2, laneWidth * 3 / 2
	testkit.Equal(t, "the width", width, 2*laneWidth)
	testkit.Equal(t, "the lines", [][]string{rows[0].Lines, rows[1].Lines, rows[2].Lines}, [][]string{
		{curve(left, 50, left, 100), curve(left, 50, right, 100)},
		{curve(left, 0, left, 50), curve(right, 0, right, 100), curve(left, 50, left, 100)},
		{curve(left, 0, left, 50), curve(right, 0, left, 50)},
	})
}
