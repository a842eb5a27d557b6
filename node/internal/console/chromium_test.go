package console_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto"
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
	*node.Node
	dir    datadir.Dir
	client *control.Client
}

func startSite(t *testing.T, peers ...*site) *site {
	config := node.Config{Dir: t.TempDir(), Listen: "127.0.0.1:0"}
	for _, p := range peers {
		config.Peers = append(config.Peers, p.Addrs()...)
	}
	s := &site{Node: testkit.Must(node.Start(t.Context(), config)), dir: datadir.Dir(config.Dir)}
	t.Cleanup(func() { testkit.OK(s.Close()) })
	s.client = testkit.Must(control.Connect(t.Context(), s.dir, control.Fail))
	return s
}

func do[In, Out any](s *site, op control.Op[In, Out], in In) Out {
	return testkit.Must(op.Call(context.Background(), s.client, in))
}

func (s *site) addRule(yaml string) {
	do(s, control.AddRules, rulebook.NewRules{Rules: []rules.Rule{testkit.Rule(yaml).Rule}})
}

type answer struct{ ID, Decision, Message string }

func read(resp *http.Response, err error) (a answer) {
	testkit.OK(err)
	defer resp.Body.Close()
	testkit.OK(json.NewDecoder(resp.Body).Decode(&a))
	return a
}

// gate asks as an agent does.
func (s *site) gate(e event.Event) answer {
	return read(http.Post(s.API()+"/v1/default/gate", "application/json", bytes.NewReader(testkit.Must(json.Marshal(e)))))
}

func (s *site) poll(id string) answer { return read(http.Get(s.API() + "/v1/default/gate/" + id)) }

// A browser is one tab of a real Chromium. Its test fails on any error in the
// page's console, which is also where a breach of the content security policy
// shows, and on any request that is not to one of its sites.
type browser struct {
	t   *testing.T
	ctx context.Context

	mu       sync.Mutex
	expected []string
}

func openBrowser(t *testing.T, sites ...*site) *browser {
	sharedtest.Programs(t, "chromium")
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testkit.Must(exec.LookPath("chromium"))), chromedp.WindowSize(1280, 900), chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	ctx, giveUp := context.WithTimeout(context.Background(), 3*time.Minute)
	ctx, quit := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	b := &browser{t: t, ctx: ctx}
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
			if err == nil && !slices.ContainsFunc(sites, func(s *site) bool { return strings.HasPrefix(sent.Request.URL, s.API()+"/") }) {
				t.Errorf("the browser asked for %s", sent.Request.URL)
			}
		}
	})
	t.Cleanup(func() {
		closeTab()
		quit()
		giveUp()
		watchers.Wait()
	})
	return b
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

// click presses, with the mouse, the first control under an element that has a label.
func (b *browser) click(within, label string) {
	b.t.Helper()
	control := chromedp.JSPath(fmt.Sprintf(
		`[...document.querySelectorAll(%q)].find(e => e.checkVisibility() && e.innerText.includes(%q))`,
		within+" :is(a, button, label, summary)", label))
	b.do(chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		for {
			// The page redraws itself, and a control may be replaced between being found and being pressed.
			err := chromedp.Do(ctx, chromedp.Click(control))
			if _, fromBrowser := errors.AsType[*cdproto.Error](err); !fromBrowser {
				return err
			}
		}
	}))
}

func (b *browser) typeInto(selector, text string) {
	b.t.Helper()
	b.do(chromedp.SendKeys(chromedp.CSS(selector), text))
}

func (b *browser) signIn(s *site) {
	b.t.Helper()
	b.do(chromedp.Navigate(do(s, control.ConsoleLink, control.None{}).URL))
	b.sees("#side", s.ID().Short())
}

// visit goes to a page by its address, and waits until it is drawn.
func (b *browser) visit(page string) {
	b.t.Helper()
	b.eval(`location.hash = "#/" + %q`, page)
	b.until(page, func() bool { return b.eval("shown") == page })
}
