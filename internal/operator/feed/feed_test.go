package feed_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/feed"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

var ctx = context.Background()

// A peer is a node with no network. As a publisher, it has its feed in site.
type peer struct {
	*control.Service
	site string
}

// newPeer has enough history for the test kit's capsules to pass, and enforces two of a key's a day.
func newPeer(t *testing.T) peer {
	settings := immune.Settings{Policy: registry.Policy{DailyEnforcements: 2}}
	p := peer{control.NewService(testkit.Store(t, t.TempDir()), capsule.NewKey(), settings, snapshot.Policy{}), t.TempDir()}
	for i := range 10 {
		testkit.Must(p.Store.Gate(ctx, "default", testkit.Event(fmt.Sprintf("run: r%d, %s", i, testkit.Refund("A")))))
	}
	return p
}

// publish adds some variants of a capsule, and writes the feed.
func (p peer) publish(variants ...int) {
	for _, n := range variants {
		testkit.Must(p.Registry.Publish(ctx, testkit.Variant(n, p.Registry.Key())))
	}
	next := testkit.Must(feed.Publish(ctx, p.System, feed.Publication{Previous: testkit.Must(feed.Read(ctx, p.site))}))
	testkit.Must(feed.Write(ctx, p.site, next.Edition))
}

func (p peer) files() []string {
	return append(testkit.Must(filepath.Glob(filepath.Join(p.site, "documents", "*"))), filepath.Join(p.site, "index.json"))
}

func (p peer) add(address string, signer capsule.ID) (control.UpdatedFeed, error) {
	return p.FeedUpdater().Add(ctx, testkit.Must(feed.ParseSource(address)), feed.Terms{SignedBy: signer, Trust: true})
}

func (p peer) update() control.UpdatedFeed { return testkit.Must(p.FeedUpdater().Update(ctx))[0] }

// serve starts an HTTPS server, which this process trusts until the test ends.
func serve(t *testing.T, h http.Handler) string {
	server, before := httptest.NewTLSServer(h), http.DefaultTransport
	http.DefaultTransport = server.Client().Transport
	t.Cleanup(func() {
		http.DefaultTransport = before
		server.Close()
	})
	return server.URL
}

func TestOnlyAFirstSubscriptionSkipsTheDailyLimit(t *testing.T) {
	pub, sub := newPeer(t), newPeer(t)
	pub.publish(1, 2, 3, 4, 5)
	testkit.Equal(t, "at first", testkit.Must(sub.add(pub.site, pub.ID())).Summary(), "5 enforced")
	pub.publish(6, 7, 8)
	testkit.Equal(t, "later", sub.update().Summary(), "7 enforced, 1 shadow")

	testkit.Must(control.RemoveFeed.Call(ctx, sub.Client(), feed.Subscription{Address: pub.site}))
	pub.publish(9)
	testkit.Equal(t, "added again", testkit.Must(sub.add(pub.site, pub.ID())).Summary(), "7 enforced, 2 shadow")

	testkit.OK(pub.RotateKey(ctx))
	pub.publish(10)
	again := feed.Terms{SignedBy: pub.ID(), StartOver: true}
	restarted := testkit.Must(sub.FeedUpdater().Add(ctx, testkit.Must(feed.ParseSource(pub.site)), again))
	testkit.Equal(t, "started over, under a new key", restarted.Summary(), "7 enforced, 3 shadow")
}

func TestAFirstSubscriptionFreesWhatGossipHasBrought(t *testing.T) {
	pub, sub := newPeer(t), newPeer(t)
	pub.publish(1, 2, 3)
	testkit.OK(sub.Registry.Trust(ctx, pub.ID(), ""))
	for n := 1; n <= 3; n++ {
		testkit.Must(sub.Registry.Take(ctx, registry.Public, "peer", testkit.Variant(n, pub.Registry.Key())))
	}
	testkit.OK(sub.Settle(ctx))
	testkit.Equal(t, "waiting", testkit.Must(sub.Registry.Count(ctx, registry.Shadow, 9)), 1)

	added := testkit.Must(sub.add(pub.site, pub.ID()))
	testkit.Equal(t, "subscribed", fmt.Sprint(added.New, " new, ", added.Summary()), "0 new, 3 enforced")
}

func TestAFeedPassesOnAnothersCapsulesButNotItsExemption(t *testing.T) {
	author, curator, sub := newPeer(t), newPeer(t), newPeer(t)
	var last *capsule.Sealed
	for n := range 3 {
		last = testkit.Variant(n, author.Registry.Key())
		testkit.Must(curator.Registry.Take(ctx, registry.Public, "peer", last))
		testkit.Must(curator.Registry.Publish(ctx, last))
	}
	testkit.Must(curator.Registry.Take(ctx, registry.Public, "peer", testkit.Variant(9, author.Registry.Key())))
	curator.publish()
	testkit.OK(sub.Registry.Trust(ctx, author.ID(), ""))
	testkit.Equal(t, "at first", testkit.Must(sub.add(curator.site, curator.ID())).Summary(), "2 enforced, 1 shadow")

	testkit.Must(curator.Registry.Take(ctx, registry.Public, "peer", testkit.Must(capsule.Revoke(last.CID, author.Registry.Key()))))
	curator.publish()
	testkit.Equal(t, "revoked", sub.update().Capsules[registry.Revoked], 1)
}

func TestADamagedFileOfAnyKindChangesNothing(t *testing.T) {
	pub, sub := newPeer(t), newPeer(t)
	pub.publish(1)
	testkit.Must(sub.add(pub.site, pub.ID()))
	known := pub.files()[0]
	first := testkit.Must(pub.Registry.List(ctx))[0].CID
	testkit.Must(pub.Registry.Publish(ctx, testkit.Must(capsule.Revoke(first, pub.Registry.Key()))))
	testkit.OK(pub.RotateKey(ctx))
	stance := capsule.Stance{Subject: first, Serial: 1, Status: "held"}
	testkit.Must(pub.Registry.Publish(ctx, testkit.Must(capsule.Attest(stance, capsule.NewKey()))))
	pub.publish(2)
	files := pub.files()
	testkit.Equal(t, "files, with the revoked one gone", fmt.Sprint(len(files), slices.Contains(files, known)), "5 false")

	another := testkit.Variant(3, pub.Registry.Key()).Bytes
	for _, file := range files {
		whole := testkit.Must(os.ReadFile(file))
		flipped := bytes.Clone(whole)
		flipped[len(whole)/2] ^= 1
		for name, damaged := range map[string][]byte{
			"flipped": flipped, "cut short": whole[:len(whole)-9], "empty": {}, "swapped": another, "a page": []byte("<html>"),
			"huge": bytes.Repeat([]byte(" "), capsule.MaxFeedIndex+1), "missing": nil,
		} {
			want := feed.Refused
			testkit.OK(os.WriteFile(file, damaged, 0o600))
			if damaged == nil {
				want = feed.Unreachable
				testkit.OK(os.Remove(file))
			}
			got := sub.update()
			testkit.Equal(t, file+" "+name, []any{got.State, got.Sequence, got.Capsules}, []any{want, 1, "map[enforced:1]"})
		}
		testkit.OK(os.WriteFile(file, whole, 0o600))
	}
	got := sub.update()
	testkit.Equal(t, "whole again", []any{got.State, got.Sequence, got.Capsules}, "[ok 5 map[enforced:1 revoked:1]]")
}

func TestLayoutDoesNotMatter(t *testing.T) {
	pub, sub := newPeer(t), newPeer(t)
	pub.publish(1)
	for _, file := range pub.files() {
		laidOut := bytes.NewBufferString("\ufeff")
		testkit.OK(json.Indent(laidOut, testkit.Must(os.ReadFile(file)), "", "  "))
		testkit.OK(os.WriteFile(file, []byte(strings.ReplaceAll(laidOut.String()+"\n", "\n", "\r\n")), 0o600))
	}
	testkit.Equal(t, "capsules", testkit.Must(sub.add(pub.site, pub.ID())).Summary(), "1 enforced")
}

func TestADocumentThatCannotBeReadIsToldOfAndHoldsUpNoOther(t *testing.T) {
	pub, sub := newPeer(t), newPeer(t)
	envelopes := [][]byte{testkit.Variant(1, pub.Registry.Key()).Bytes, []byte(`{"payloadType":"\u001b[2J"}`)}
	listed := capsule.Feed{Documents: []capsule.Digest{capsule.DigestOf(envelopes[0]), capsule.DigestOf(envelopes[1])}}
	index := testkit.Must(capsule.SignFeed(listed, pub.Registry.Key()))
	testkit.Must(feed.Write(ctx, pub.site, feed.Edition{Index: index, Envelopes: envelopes}))

	for _, got := range []control.UpdatedFeed{testkit.Must(sub.add(pub.site, pub.ID())), sub.update()} {
		testkit.Equal(t, "the feed", []any{got.State, got.Summary()}, "[incomplete 1 enforced]")
		testkit.Equal(t, got.Problem, strings.HasPrefix(got.Problem, "1 document could not be read"), true)
	}
}

type statusSpy struct {
	http.ResponseWriter
	seen chan<- int
}

func (s statusSpy) WriteHeader(status int) {
	s.seen <- status
	s.ResponseWriter.WriteHeader(status)
}

func TestPollsAreConditional(t *testing.T) {
	for _, withETag := range []bool{true, false} {
		pub, sub := newPeer(t), newPeer(t)
		index := filepath.Join(pub.site, "index.json")
		answers := make(chan int, 16)
		address := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if withETag {
				w.Header().Set("ETag", fmt.Sprintf("%q", capsule.DigestOf(testkit.Must(os.ReadFile(index)))))
			}
			http.FileServer(http.Dir(pub.site)).ServeHTTP(statusSpy{w, answers}, r)
		}))
		poller := sub.FeedUpdater()
		poller.Conditional = true
		poll := func() string {
			state := testkit.Must(poller.Update(ctx))[0].State
			var statuses []int
			for len(answers) > 0 {
				statuses = append(statuses, <-answers)
			}
			return fmt.Sprint(state, statuses)
		}

		pub.publish(1)
		testkit.OK(os.Chtimes(index, time.Time{}, time.Now().Add(-time.Hour)))
		testkit.Must(sub.add(address, pub.ID()))
		testkit.Equal(t, "added, then unchanged", poll()+poll(), "ok[200 200 304]ok[304]")
		pub.publish(2)
		testkit.OK(os.Chtimes(index, time.Time{}, time.Now().Add(time.Hour)))
		testkit.Equal(t, "changed", poll(), "ok[200 200]")
		// A time that is not well past says nothing of the next change.
		testkit.Equal(t, "just changed", poll(), map[bool]string{true: "ok[304]", false: "ok[200]"}[withETag])
	}
}

func TestServersThatMisbehave(t *testing.T) {
	pub := newPeer(t)
	pub.publish(1)
	var plainRequests atomic.Int32
	plain := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { plainRequests.Add(1) }))
	defer plain.Close()
	mux := http.NewServeMux()
	mux.HandleFunc("/moved/", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, strings.Replace(r.URL.Path, "moved", "here", 1), http.StatusFound)
	})
	mux.HandleFunc("/here/", func(w http.ResponseWriter, r *http.Request) {
		testkit.Equal(t, "the referrer", r.Referer(), "")
		http.StripPrefix("/here", http.FileServer(http.Dir(pub.site))).ServeHTTP(w, r)
	})
	mux.Handle("/downgrade/", http.RedirectHandler(plain.URL+"/?sig=sesame", http.StatusFound))
	mux.Handle("/loop/", http.RedirectHandler("/loop/?sig=sesame", http.StatusFound))
	mux.HandleFunc("/garbled/", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "https://%zz/?sig=sesame")
		w.WriteHeader(http.StatusFound)
	})
	mux.HandleFunc("/unasked/", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNotModified) })
	mux.HandleFunc("/huge/", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "9999999999") })
	mux.HandleFunc("/endless/", func(w http.ResponseWriter, _ *http.Request) {
		for err := error(nil); err == nil; {
			_, err = io.WriteString(w, strings.Repeat(" ", 1<<16))
		}
	})
	address, sub := strings.Replace(serve(t, mux), "//", "//ann:sesame@", 1), newPeer(t)

	for path, want := range map[string]string{
		"/downgrade": "only an https address", "/loop": "more than 10 times", "/garbled": "cannot be read", "/unasked": "304",
		"/huge": "limit of 2048 KiB", "/endless": "limit of 2048 KiB",
	} {
		_, err := sub.add(address+path+"?sig=sesame", pub.ID())
		testkit.WantError(t, err, want)
		testkit.Equal(t, fmt.Sprint("a secret in ", err), strings.Contains(fmt.Sprint(err), "sesame"), false)
	}
	testkit.Equal(t, "plain requests", plainRequests.Load(), 0)
	testkit.Equal(t, "moved", testkit.Must(sub.add(address+"/moved?sig=sesame", pub.ID())).Summary(), "1 enforced")
}

func TestANodeFollowsSoManyFeeds(t *testing.T) {
	pub, sub := newPeer(t), newPeer(t)
	pub.publish()
	index := testkit.Must(feed.Read(ctx, pub.site))
	subscribe := func(n int) error {
		d := feed.Delivery{Address: filepath.Join(pub.site, fmt.Sprint(n)), Subscribe: &feed.Terms{SignedBy: pub.ID()}, Edition: index}
		_, err := feed.Book{System: sub.System}.Deliver(ctx, d)
		return err
	}
	for n := range 32 {
		testkit.OK(subscribe(n))
	}
	testkit.OK(subscribe(0))
	testkit.WantError(t, subscribe(32), "can follow 32 feeds")
}

func TestWhenAnUpdateIsDue(t *testing.T) {
	files := feed.Files{Dir: datadir.Dir(t.TempDir())}
	testkit.Equal(t, "at first", files.Due(time.Hour), true)
	testkit.OK(files.MarkStarted())
	testkit.Equal(t, "just started", files.Due(time.Hour), false)
	testkit.OK(os.Chtimes(files.Dir.Path("feeds/started"), time.Time{}, time.Now().Add(48*time.Hour)))
	testkit.Equal(t, "after the clock was put back", files.Due(time.Hour), true)
}
