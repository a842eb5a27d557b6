package console_test

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/rulebook"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/internal/testkit/sharedtest"
	"github.com/thymus-network/thymus/node"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// A site is a running node, and its operator's connection to it.
type site struct {
	control.Identity
	dir    datadir.Dir
	client *control.Client
	stop   func() error
}

func startSite(t *testing.T, peers ...*site) *site {
	var config node.Config
	for _, p := range peers {
		config.Peers = append(config.Peers, p.Addrs...)
	}
	return startSiteWith(t, config)
}

func startSiteWith(t *testing.T, config node.Config) *site {
	config.Dir, config.Listen = cmp.Or(config.Dir, t.TempDir()), "127.0.0.1:0"
	n := testkit.Must(node.Start(t.Context(), config))
	t.Cleanup(func() { testkit.OK(n.Close()) })
	s := connect(t, config.Dir)
	s.stop = n.Close
	return s
}

func connect(t *testing.T, dir string) *site {
	s := &site{dir: datadir.Dir(dir), client: testkit.Must(control.Connect(t.Context(), datadir.Dir(dir), control.Fail))}
	s.Identity = do(s, control.Identify, control.None{})
	return s
}

func do[In, Out any](s *site, op control.Op[In, Out], in In) Out {
	return testkit.Must(op.Call(context.Background(), s.client, in))
}

func (s *site) addRule(yaml string) {
	do(s, control.AddRules, rulebook.NewRules{}.With([]*rules.Program{testkit.Rule(yaml)}))
}

type answer struct{ ID, Decision, Message string }

func read(resp *http.Response, err error) (a answer) {
	testkit.OK(err)
	defer resp.Body.Close()
	testkit.OK(json.NewDecoder(resp.Body).Decode(&a))
	return a
}

// gate asks as an agent does.
func (s *site) gate(e event.Event) answer { return s.gateIn("default", e) }

func (s *site) gateIn(ns string, e event.Event) answer {
	return read(http.Post(s.API+"/v1/"+ns+"/gate", "application/json", bytes.NewReader(testkit.Must(json.Marshal(e)))))
}

func (s *site) act(fields string) answer { return s.gate(testkit.Event(fields)) }

func (s *site) poll(id string) answer { return read(http.Get(s.API + "/v1/default/gate/" + id)) }

func (s *site) record(runs ...event.Run) {
	do(s, control.Import, control.Batch{Runs: runs, Last: true})
}

// afterAll has what must be undone once every test has ended.
var afterAll = make(chan func(), 8)

func TestMain(m *testing.M) {
	// Most of these tests wait more than they work. The command line may still say otherwise.
	testkit.OK(flag.Set("test.parallel", "4"))
	m.Run()
	close(afterAll)
	for undo := range afterAll {
		undo()
	}
}

// localCertificate is net/http's own for tests, which is for 127.0.0.1. The browser trusts it, and no other.
var localCertificate = sync.OnceValue(func() tls.Certificate {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	return server.TLS.Certificates[0]
})

// chromium is the one browser that all tests share.
var chromium = sync.OnceValues(func() (context.Context, error) {
	trusted := sha256.Sum256(localCertificate().Leaf.RawSubjectPublicKeyInfo)
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testkit.Must(exec.LookPath("chromium"))), chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("force-prefers-reduced-motion", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("ignore-certificate-errors-spki-list", base64.StdEncoding.EncodeToString(trusted[:])),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	ctx, quit := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	afterAll <- func() {
		closeTab()
		quit()
	}
	return ctx, chromedp.Do(ctx)
})

// A browser is one tab of a real Chromium. Its test fails on any error in the
// page's console, which is also where a breach of the content security policy
// shows, and on any request that is not to one of its sites.
type browser struct {
	t     *testing.T
	ctx   context.Context
	sites []*site
	// second is set if another tab has the same session, and outlives this one.
	second bool

	mu       sync.Mutex
	expected []string
}

// inBrowser starts each test that needs one.
func inBrowser(t *testing.T) {
	sharedtest.Programs(t, "chromium")
	t.Parallel()
}

// consoleOf opens a site's console on a page, signed in.
func consoleOf(t *testing.T, s *site, page string) *browser {
	b := openBrowser(t, s)
	b.signIn(s)
	b.visit(page)
	return b
}

// secondTab shows the same page, in the same session.
func (b *browser) secondTab() *browser {
	other := openBrowser(b.t, b.sites...)
	other.second = true
	other.do(chromedp.Navigate(b.eval("location.href")))
	other.until("the page", func() bool { return other.eval("shown") == b.eval("shown") })
	return other
}

// idleTabs are used again, as a new window costs more than most tests. Each site has a port, and so a session, of its own.
var idleTabs = make(chan context.Context, 64)

func takeTab() context.Context {
	select {
	case tab := <-idleTabs:
		return tab
	default:
	}
	// A tab behind another would be hidden, and not follow its node. It closes with the browser.
	tab, _ := chromedp.NewContext(testkit.Must(chromium()), chromedp.WithNewWindow(true))
	testkit.OK(chromedp.Do(tab))
	return tab
}

func openBrowser(t *testing.T, sites ...*site) *browser {
	tab := takeTab()
	ctx, letGo := context.WithCancel(tab)
	b := &browser{t: t, ctx: ctx, sites: sites}
	messages, requests := chromedp.Console(ctx), chromedp.Events(ctx, network.RequestWillBeSent)
	var watchers sync.WaitGroup
	watchers.Go(func() {
		for m, err := range messages {
			b.mu.Lock()
			expected := slices.ContainsFunc(b.expected, func(text string) bool { return strings.Contains(m.Text, text) })
			b.mu.Unlock()
			if err == nil && !expected && (m.Type == chromedp.ConsoleError || m.Type == chromedp.ConsoleException) {
				t.Errorf("in the browser's console: %s (%s)", m.Text, m.URL)
			}
		}
	})
	watchers.Go(func() {
		for sent, err := range requests {
			if err == nil && !slices.ContainsFunc(sites, func(s *site) bool { return strings.HasPrefix(sent.Request.URL, s.API+"/") }) {
				t.Errorf("the browser asked for %s", sent.Request.URL)
			}
		}
	})
	t.Cleanup(func() {
		letGo()
		watchers.Wait()
		leave := chromedp.Evaluate[chromedp.Void](fmt.Sprint("sessionStorage.clear(), ", b.second, " || localStorage.clear()"))
		if chromedp.Do(tab, leave, chromedp.Navigate("about:blank")) == nil {
			idleTabs <- tab
		}
	})
	b.do(chromedp.EmulateViewport(1280, 900), chromedp.MouseEvent(chromedp.MouseMoved, 0, 0))
	return b
}

func (b *browser) becomePhone() {
	b.do(chromedp.EmulateViewport(375, 700, chromedp.EmulateMobile, chromedp.EmulateTouch))
}

// expectError lets errors with this text by.
func (b *browser) expectError(text string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.expected = append(b.expected, text)
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, 30*time.Second)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.t.Fatalf("%v; the page says:\n%s", err, b.eval("document.body.innerText"))
	}
}

// eval is empty while the tab is between documents.
func (b *browser) eval(format string, args ...any) string {
	text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+fmt.Sprintf(format, args...)+")"))
	return text
}

func (b *browser) until(what string, holds func() bool) {
	b.t.Helper()
	b.do(chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		for ; !holds(); time.Sleep(10 * time.Millisecond) {
			if ctx.Err() != nil {
				return fmt.Errorf("gave up waiting for %s", what)
			}
		}
		return nil
	}))
}

// text is what a person sees in the elements that a selector finds.
func (b *browser) text(selector string) string {
	return b.eval(`[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.innerText ?? e.textContent).join("\n")`,
		selector)
}

func (b *browser) sees(selector string, texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.until(fmt.Sprintf("%q in %s", text, selector), func() bool { return strings.Contains(b.text(selector), text) })
	}
}

func (b *browser) lacks(selector, text string) {
	b.t.Helper()
	b.until(fmt.Sprintf("%q to go from %s", text, selector), func() bool { return !strings.Contains(b.text(selector), text) })
}

type point struct{ X, Y float64 }

// aim brings into view the first control under an element that has a label, and returns its middle.
func (b *browser) aim(within, label string) (at point) {
	b.t.Helper()
	const find = `(() => {
		const control = [...document.querySelectorAll(%q)].find(e => e.checkVisibility() && e.innerText.includes(%q));
		control.scrollIntoView({block: "center", inline: "center"});
		const box = control.getClientRects()[0], x = box.x + box.width / 2, y = box.y + box.height / 2;
		return control.contains(document.elementFromPoint(x, y)) && JSON.stringify({x, y});
	})()`
	b.until(fmt.Sprintf("a control %q in %s", label, within), func() bool {
		return json.Unmarshal([]byte(b.eval(find, within+" :is(a, button, label, summary)", label)), &at) == nil
	})
	return at
}

// The console goes by the time that an event bears, so a test dates its presses and need not sleep.
func stamp(when time.Time) input.TimeSinceEpoch {
	return input.TimeSinceEpoch(float64(when.UnixMicro()) / 1e6)
}

// afterALook is when a person presses who has first read the page.
func afterALook() time.Time { return time.Now().Add(time.Minute) }

func (b *browser) clickAt(at point, when time.Time) {
	b.t.Helper()
	dated := func(p *input.DispatchMouseEventParams) { p.Timestamp = stamp(when) }
	b.do(chromedp.MouseClickXY(at.X, at.Y, dated))
}

func (b *browser) tapAt(at point, when time.Time) {
	b.t.Helper()
	for _, touch := range []input.DispatchTouchEventParams{
		{Type: input.DispatchTouchEventTypeTouchStart, TouchPoints: []*input.TouchPoint{{X: at.X, Y: at.Y}}, Timestamp: stamp(when)},
		{Type: input.DispatchTouchEventTypeTouchEnd, TouchPoints: []*input.TouchPoint{}, Timestamp: stamp(when)},
	} {
		testkit.Must(chromedp.Call(b.ctx, input.DispatchTouchEvent, touch))
	}
}

// click presses a control with the mouse. The page redraws itself, so a press that is about to
// land on something else is held back, and aimed again.
func (b *browser) click(within, label string) {
	b.t.Helper()
	const watch = `window.landed = false, addEventListener("click", e => {
		window.landed = e.target.closest(%q)?.innerText.includes(%q) ?? false;
		if (!window.landed) e.preventDefault(), e.stopPropagation();
	}, {capture: true, once: true})`
	b.until("a click on "+label, func() bool {
		at := b.aim(within, label)
		b.eval(watch, within+" :is(a, button, label, summary)", label)
		b.clickAt(at, afterALook())
		return b.eval("window.landed") != "false"
	})
}

// confirm presses a button that asks first, and says yes.
func (b *browser) confirm(within, label string) {
	b.t.Helper()
	b.click(within, label)
	b.click("#confirm", label)
}

// fill replaces what a field holds.
func (b *browser) fill(selector, text string) {
	b.t.Helper()
	b.until(selector, func() bool {
		return b.eval(`(f => (f.focus(), f.select(), f === document.activeElement))(document.querySelector(%q))`, selector) == "true"
	})
	testkit.Must(chromedp.Call(b.ctx, input.InsertText, input.InsertTextParams{Text: text}))
}

func (b *browser) value(selector string) string {
	return b.eval("document.querySelector(%q).value", selector)
}

// edit replaces some words in a field.
func (b *browser) edit(selector, from, to string) {
	b.t.Helper()
	b.until(fmt.Sprintf("%q in %s", from, selector), func() bool { return strings.Contains(b.value(selector), from) })
	b.fill(selector, strings.Replace(b.value(selector), from, to, 1))
}

func (b *browser) choose(name, value string) {
	b.t.Helper()
	b.do(chromedp.SetValue(chromedp.CSS("select[name="+name+"]"), value))
}

// rows waits until a table lists just these, by the links that head its rows.
func (b *browser) rows(table string, want ...string) {
	b.t.Helper()
	b.until(fmt.Sprint("the rows ", want), func() bool { return b.text(table+" .row") == strings.Join(want, "\n") })
}

func (b *browser) typeInto(selector, text string) {
	b.t.Helper()
	b.do(chromedp.SendKeys(chromedp.CSS(selector), text))
}

func (b *browser) signIn(s *site) {
	b.t.Helper()
	b.do(chromedp.Navigate(do(s, control.ConsoleLink, control.None{}).URL))
	b.sees("#side", s.ID.Short())
}

// visit goes to a page by its address, and waits until it is drawn.
func (b *browser) visit(page string) {
	b.t.Helper()
	b.eval(`location.hash = "#/" + %q`, page)
	b.until(page, func() bool { return b.eval("shown") == page })
}
