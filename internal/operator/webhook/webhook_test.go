package webhook

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore"
)

type fixture struct {
	Book
	t *testing.T
}

func setUp(t *testing.T) fixture {
	t.Parallel()
	store := testkit.Store(t, t.TempDir())
	return fixture{Book{store, registry.New(store, capsule.NewKey(), registry.Policy{})}, t}
}

func (f fixture) dispatch() (stop func()) {
	d := NewDispatcher(f.Book, prometheus.NewRegistry(), slog.New(slog.DiscardHandler))
	d.pace = pace{firstRetry: time.Millisecond, lastRetry: 10 * time.Millisecond}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { d.Run(ctx) })
	stop = func() { cancel(); running.Wait() }
	f.t.Cleanup(stop)
	return stop
}

func (f fixture) add(name, url string, kinds ...string) (Hook, string) {
	h, secret, err := f.Add(f.t.Context(), Request{Name: name, URL: url, Subscription: alerts.Subscription{Kinds: kinds}})
	testkit.OK(err)
	return h, secret
}

func (f fixture) raise(from, to int) (messages []string) {
	testkit.OK(f.Store.Update(f.t.Context(), func(tx *statecore.Tx) error {
		for i := from; i < to; i++ {
			messages = append(messages, fmt.Sprint(i))
			testkit.OK(alerts.Warn(tx, "key", fmt.Sprint(i)))
		}
		return nil
	}))
	return messages
}

func (f fixture) await(what string, holds func(Status) bool) {
	f.t.Helper()
	testkit.Eventually(f.t, what, func() bool { return holds(testkit.Must(f.List(f.t.Context()))[0]) })
}

// A listener is a receiver that keeps what it takes, and each body that it has seen under an id.
type listener struct {
	url    string
	down   atomic.Bool
	mu     sync.Mutex
	taken  []string
	bodies map[string]string
}

func listen(t *testing.T) *listener {
	l := &listener{bodies: map[string]string{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // its sender was stopped
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		id := r.Header.Get("webhook-id")
		if before, tried := l.bodies[id]; tried && before != string(body) {
			t.Errorf("the message %s has changed", id)
		}
		l.bodies[id] = string(body)
		if l.down.Load() {
			http.Error(w, r.URL.Path, http.StatusServiceUnavailable)
			return
		}
		var m struct {
			Data struct{ Alerts []alerts.Alert }
		}
		testkit.OK(json.Unmarshal(body, &m))
		for _, a := range m.Data.Alerts {
			l.taken = append(l.taken, a.Message)
		}
	}))
	t.Cleanup(server.Close)
	l.url = server.URL + "/PRIVATE"
	return l
}

func (l *listener) messages() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.taken)
}

func TestAReceiverThatWasDownGetsEveryAlertInOrder(t *testing.T) {
	f, ailing, well := setUp(t), listen(t), listen(t)
	f.raise(-3, 0) // from before the webhooks
	f.add("ailing", ailing.url, "key")
	f.add("well", well.url)
	ailing.down.Store(true)
	stop, want := f.dispatch(), f.raise(0, 3)
	testkit.Eventually(t, "news of the failure", func() bool { return len(well.messages()) == 4 })
	testkit.Equal(t, "the news", well.messages()[3],
		"the webhook ailing is failing: the receiver answered 503 Service Unavailable. Its alerts are kept, and sent when it works again")

	stop()
	want = append(want, f.raise(3, 700)...)
	f.await("the backlog", func(s Status) bool { return s.Waiting == 700 && s.Failures >= tellAfter })
	ailing.down.Store(false)
	stop = f.dispatch()
	f.await("delivery", func(s Status) bool { return s.Waiting == 0 && s.Error == "" })
	stop()
	f.dispatch()
	want = append(want, f.raise(700, 701)...)
	f.await("one more", func(s Status) bool { return s.Waiting == 0 })
	testkit.Equal(t, "alerts", ailing.messages(), want)
	testkit.Equal(t, "messages, of which the first kept its three alerts", len(ailing.bodies), 1+7+1)
}

func TestAReceiverThatHangsHoldsUpNoOther(t *testing.T) {
	f, well, arrived := setUp(t), listen(t), make(chan struct{})
	hanging := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.ReadAll(r.Body)
		close(arrived)
		<-r.Context().Done()
	}))
	t.Cleanup(hanging.Close)
	h, _ := f.add("hanging", hanging.URL)
	f.dispatch()
	f.raise(0, 1)
	<-arrived
	f.add("well", well.url)
	f.raise(1, 2)
	testkit.Eventually(t, "the other", func() bool { return slices.Equal(well.messages(), []string{"1"}) })
	testkit.Equal(t, "owed", testkit.Must(f.Remove(t.Context(), "Hanging")).Waiting, 2)
	_, err := f.files(h).receiver()
	testkit.WantError(t, err, "missing")
}

func TestFailuresAreNamedWithoutTheURL(t *testing.T) {
	f, elsewhere := setUp(t), listen(t)
	redirecting := httptest.NewServer(http.RedirectHandler(elsewhere.url, http.StatusTemporaryRedirect))
	selfSigned := httptest.NewUnstartedServer(nil)
	selfSigned.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, 0)
	selfSigned.StartTLS()
	hangingUp := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	for want, server := range map[string]*httptest.Server{"redirects": redirecting, "certificate": selfSigned, "connection": hangingUp} {
		t.Cleanup(server.Close)
		h, _ := f.add(want, server.URL+"/PRIVATE")
		got := Test(t.Context(), f.Store.Files(), "", h)
		if got.OK || !strings.Contains(got.Error, want) || strings.Contains(got.Error, "PRIVATE") || strings.Contains(got.Error, "127.0") {
			t.Errorf("%s: got %+v", want, got)
		}
	}
	testkit.Equal(t, "redirected", elsewhere.messages(), []string{})
}

func TestDamagedFilesLoseNoAlert(t *testing.T) {
	f, l := setUp(t), listen(t)
	h, _ := f.add("w", l.url)
	f.raise(0, 2)
	for content, want := range map[string]string{`{"after":`: "2 ", `{"after":99}`: "2 ", `{"version":2}`: "0 newer release"} {
		testkit.OK(f.Store.Files().Write(disk.File{Name: f.files(h).name(progressFile), Data: []byte(content)}))
		s := testkit.Must(f.List(t.Context()))[0]
		if waiting, why, _ := strings.Cut(want, " "); fmt.Sprint(s.Waiting) != waiting || !strings.Contains(s.Error, why) {
			t.Errorf("%s: got %+v", content, s)
		}
	}
}

// The example is the specification's own.
func TestSignature(t *testing.T) {
	got := testkit.Must(sign(secretPrefix+"MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw",
		"msg_p5jXN8AQM9LWM0D4loKWxJek", "1614265330", []byte(`{"test": 2432232314}`)))
	testkit.Equal(t, "signature", got, "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=")
}

func TestBackoff(t *testing.T) {
	p := NewDispatcher(Book{}, nil, nil).pace
	for failures, longest := range map[int]time.Duration{1: time.Second, 4: 8 * time.Second, 7: time.Minute, 1e6: time.Minute} {
		if got := p.retry(failures, 0); got > longest || got < longest*3/4 {
			t.Errorf("after %d failures it waits %s", failures, got)
		}
	}
	testkit.Equal(t, "as asked", p.retry(1, retryAfter("90")), 90*time.Second)
	testkit.Equal(t, "within reason", p.retry(1, retryAfter("Fri, 01 Jan 2100 00:00:00 GMT")), p.longestRest)
}

func TestSlackKeepsAStrangersTextAsText(t *testing.T) {
	const hostile = "<!channel> @here <https://x.test|pay> *b* &amp;\n\u202e"
	loud := alerts.Alert{Kind: "capsule", Severity: "warning", CID: "c", Title: hostile, Message: hostile}
	long := alerts.Alert{Kind: "key", Severity: "critical", Message: strings.Repeat("<", 3000)}
	var body struct {
		Text   string
		Blocks []struct{ Text struct{ Type, Text string } }
	}
	testkit.OK(json.Unmarshal(testkit.Must(json.Marshal(message{alerts: []alerts.Alert{loud, loud, loud, long}}.body(slack))), &body))
	testkit.Equal(t, "notification", body.Text, "Thymus: 4 alerts (critical)")
	const shown = `&lt;!channel&gt; [@]here &lt;https[:]//x.test|pay&gt; *b* &amp;amp;\n\u202e`
	_, line, _ := strings.Cut(body.Blocks[0].Text.Text, "\n")
	testkit.Equal(t, "repeats", body.Blocks[0].Text.Type+" "+line, "plain_text c  "+shown+": "+shown+" (3 times)")
	testkit.Equal(t, "a long one", len([]rune(body.Blocks[1].Text.Text)), slackLine)
	testkit.Equal(t, "repeats in a message", fit(slack, slices.Repeat([]alerts.Alert{loud}, 99)), 99)
	testkit.Equal(t, "others in a message", fit(slack, slices.Repeat([]alerts.Alert{loud, long}, 99)), slackLines)
}

func TestSlackIsKnownByItsHost(t *testing.T) {
	h, to, err := Request{Name: "chat", URL: " https://Hooks.Slack.com/services/T/B/x\r\n"}.check()
	testkit.Equal(t, "checked", []any{h.Format, to.Secret, err}, []any{slack, "", nil})
}
