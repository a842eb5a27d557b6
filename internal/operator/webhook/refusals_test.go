package webhook

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore"
)

// listenPickily returns a listener that takes only the bodies to which answer gives 200.
func listenPickily(t *testing.T, answer func(body string) int) *listener {
	l := new(listener)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // its sender was stopped
		}
		if status := answer(string(body)); status != http.StatusOK {
			w.WriteHeader(status)
			return
		}
		var m struct {
			Data struct{ Alerts []alerts.Alert }
		}
		if err := json.Unmarshal(body, &m); err != nil {
			t.Error(err)
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		for _, a := range m.Data.Alerts {
			l.taken = append(l.taken, a.Message)
		}
	}))
	t.Cleanup(server.Close)
	l.url = server.URL
	return l
}

func (f fixture) warn(messages ...string) {
	for _, text := range messages {
		testkit.OK(f.Store.Update(f.t.Context(), func(tx *statecore.Tx) error { return alerts.Warn(tx, "key", text) }))
	}
}

func TestAReceiverThatIsGoneIsLeftAlone(t *testing.T) {
	f, well := setUp(t), listen(t)
	var requests atomic.Int32
	gone := listenPickily(t, func(string) int {
		if requests.Add(1) > 1 {
			return http.StatusOK
		}
		return http.StatusGone
	})
	h, _ := f.add("gone", gone.url, "key")
	f.add("well", well.url)
	stop := f.dispatch()
	f.raise(0, 1)
	testkit.Eventually(t, "the news", func() bool { return len(well.messages()) == 2 })
	f.await("its end", func(s Status) bool { return s.Gone })
	if news := well.messages()[1]; !strings.Contains(news, "the webhook gone has ended: the receiver answered 410") {
		t.Errorf("the other webhook was told %q", news)
	}

	stop()
	stop = f.dispatch()
	for i := range 5 {
		f.raise(1+i, 2+i)
		testkit.Eventually(t, "a later alert", func() bool { return slices.Contains(well.messages(), fmt.Sprint(1+i)) })
	}
	stop()
	testkit.Equal(t, "requests", requests.Load(), 1)
	f.await("its state", func(s Status) bool { return s.Waiting == 6 && strings.Contains(s.Error, "410") })
	testkit.Equal(t, "a test passes", Test(t.Context(), f.Store.Files(), "", h).OK, false)
}

func TestABatchThatIsTooLargeGoesInParts(t *testing.T) {
	f := setUp(t)
	l := listenPickily(t, func(body string) int {
		if len(body) > 1000 {
			return http.StatusRequestEntityTooLarge
		}
		return http.StatusOK
	})
	f.add("w", l.url, "key")
	want := f.raise(0, 60)
	f.dispatch()
	f.await("delivery", func(s Status) bool { return s.Waiting == 0 && s.Error == "" })
	testkit.Equal(t, "alerts", l.messages(), want)
}

func TestAnAlertThatIsRefusedHoldsUpNoLaterOne(t *testing.T) {
	for _, status := range []int{http.StatusRequestEntityTooLarge, http.StatusBadRequest, http.StatusUnprocessableEntity} {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			f := setUp(t)
			l := listenPickily(t, func(body string) int {
				if strings.Contains(body, "unwelcome") {
					return status
				}
				return http.StatusOK
			})
			h, _ := f.add("w", l.url, "key")
			f.warn("before", "unwelcome", "after")
			feed := testkit.Must(alerts.Subscribe(t.Context(), f.Store, alerts.Subscription{After: h.After}))
			refused := testkit.Must(feed.Next(t.Context()))[1]
			f.dispatch()
			f.await("delivery", func(s Status) bool { return s.Waiting == 0 && s.Error == "" })
			stub := fmt.Sprint("this alert could not be sent whole; see: thymus alerts --after ", refused.Seq-1)
			testkit.Equal(t, "alerts", l.messages(), []string{"before", stub, "after"})
		})
	}
}

func TestAReceiverThatFindsEverythingTooLargeLosesNothing(t *testing.T) {
	f := setUp(t)
	// It refuses four alerts, two, and then the first alone and shortened, twice over.
	var requests atomic.Int32
	l := listenPickily(t, func(string) int {
		if requests.Add(1) <= 6 {
			return http.StatusRequestEntityTooLarge
		}
		return http.StatusOK
	})
	f.add("w", l.url, "key")
	want := f.raise(0, 4)
	f.dispatch()
	f.await("delivery", func(s Status) bool { return s.Waiting == 0 })
	testkit.Equal(t, "alerts", l.messages(), want)
}

func TestEveryRequestIsUnder20kB(t *testing.T) {
	for _, format := range []string{generic, slack} {
		t.Run(format, func(t *testing.T) {
			f := setUp(t)
			l := listenPickily(t, func(body string) int {
				if len(body) >= 20_000 {
					t.Errorf("a request has %d bytes", len(body))
				}
				return http.StatusOK
			})
			_, _, err := f.Add(t.Context(), Request{Name: "w", URL: l.url, Format: format})
			testkit.OK(err)
			var want []string
			for i := range 30 {
				want = append(want, fmt.Sprint(i, strings.Repeat("語", 500)))
			}
			f.warn(want...)
			f.warn(strings.Repeat("x", 30_000))
			f.dispatch()
			f.await("delivery", func(s Status) bool { return s.Waiting == 0 })
			if got := l.messages(); format == generic && (len(got) != 31 || !slices.Equal(got[:30], want)) {
				t.Errorf("got %d alerts, or not all whole", len(got))
			}
		})
	}
}
