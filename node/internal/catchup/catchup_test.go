package catchup

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/internal/testkit/property"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore"
)

func TestSetAgreesWithAMap(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		digest := rapid.Map(rapid.IntRange(0, 300), func(n int) capsule.Digest { return capsule.DigestOf(fmt.Append(nil, n)) })
		set, model := new(Set), map[capsule.Digest]bool{}
		for _, batch := range rapid.SliceOf(rapid.SliceOf(digest)).Draw(t, "batches") {
			set.Sum("")
			set.Add(batch...)
			for _, d := range batch {
				model[d] = true
			}
			gone := digest.Draw(t, "removed")
			set.Remove(gone)
			delete(model, gone)
		}
		prefix, within := rapid.StringMatching(`[0-9a-f]{0,2}`).Draw(t, "prefix"), new(Set)
		for d := range model {
			if strings.HasPrefix(d.String(), prefix) {
				within.Add(d)
			}
		}
		if probe := digest.Draw(t, "probe"); set.Len() != len(model) || set.Has(probe) != model[probe] ||
			set.Sum(prefix) != within.Sum("") {
			t.Errorf("the set differs from its %d digests under %q", len(model), prefix)
		}
	})
}

func newLocal(t testing.TB, policy registry.Policy) *Local {
	return shelfIn(testkit.Store(t, t.TempDir()), policy)
}

func shelfIn(store *statecore.Store, policy registry.Policy) *Local {
	idle := func() bool { return false }
	return &Local{
		Network: registry.Public, Set: new(Set), Sync: worker.NewSyncPacer(idle), Strangers: worker.NewPacer(idle),
		Registry: registry.New(store, capsule.NewKey(), policy),
	}
}

// index brings the set up to date, as a running node does.
func (s *Local) index() {
	for after := int64(0); ; {
		page, next, err := s.Registry.Offers(context.Background(), after)
		testkit.OK(err)
		if len(page) == 0 {
			return
		}
		for _, o := range page {
			s.Set.Add(o.Digest)
		}
		after = next
	}
}

func (s *Local) put(docs ...capsule.Document) {
	testkit.Must(s.Registry.Take(context.Background(), s.Network, "", docs...))
	s.index()
}

// An exchange is a stream whose answer is made once the request is whole.
type exchange struct {
	bytes.Buffer
	answer func(request []byte) []byte
}

func (e *exchange) Close() error { return nil }

func (e *exchange) CloseWrite() error {
	e.Buffer = *bytes.NewBuffer(e.answer(e.Bytes()))
	return nil
}

func pullerOf(s *Local, answer func([]byte) []byte) *Puller {
	return &Puller{Local: s, Fetched: new(atomic.Int64), Dial: func(context.Context) (Stream, error) {
		return &exchange{answer: answer}, nil
	}}
}

func (s *Local) answer(request []byte) ([]byte, error) {
	var out bytes.Buffer
	_, err := s.Serve(context.Background(), struct {
		io.Reader
		io.Writer
	}{bytes.NewReader(request), &out})
	return out.Bytes(), err
}

// link returns a function that catches up once, and says how many bytes that took.
func link(to, from *Local) (*Puller, func() int) {
	var traffic int
	p := pullerOf(to, func(request []byte) []byte {
		answer := testkit.Must(from.answer(request))
		traffic += len(request) + len(answer)
		return answer
	})
	return p, func() int {
		traffic = 0
		testkit.OK(pull(p))
		to.index()
		return traffic
	}
}

func pull(p *Puller) error {
	if _, err := p.Walk(context.Background()); err != nil {
		return err
	}
	return errors.Join(p.FetchWelcome(context.Background()), p.FetchStrangers(context.Background()))
}

// small makes documents that are cheap to sign.
func small(n int, key *capsule.Key) (docs []capsule.Document) {
	subject := testkit.Variant(0, key).CID
	for i := range n {
		docs = append(docs, testkit.Must(capsule.Attest(capsule.Stance{Subject: subject, Serial: 1 + i, Status: "held"}, key)))
	}
	return docs
}

func TestTrafficFollowsTheDifference(t *testing.T) {
	for _, size := range []int{1000, 100_000} {
		a, b, key := newLocal(t, registry.Policy{}), newLocal(t, registry.Policy{}), capsule.NewKey()
		// What both have is never opened, so bare digests stand in for it.
		var common []capsule.Digest
		for i := range size {
			common = append(common, capsule.DigestOf(fmt.Append(nil, i)))
		}
		a.Set.Add(common...)
		b.Set.Add(common...)
		_, catchUp := link(a, b)
		level := catchUp()
		b.put(small(1, key)...)
		one := catchUp()
		t.Logf("with %d documents: %d bytes when level, %d for one more", size, level, one)
		if level > 150 || one > 5000 || a.Set.Sum("") != b.Set.Sum("") {
			t.Errorf("with %d documents: %d bytes when level, %d for one more, and then %d documents", size, level, one, a.Set.Len())
		}
	}
}

func TestWhatIsRefusedIsNotListedAgain(t *testing.T) {
	a, b, later := newLocal(t, registry.Policy{StrangerBytes: 20 << 10}), newLocal(t, registry.Policy{}), capsule.NewKey()
	b.put(slices.Concat(small(200, capsule.NewKey()), small(100, later))...)
	p, catchUp := link(a, b)
	catchUp()
	kept := a.Set.Len()
	if again := catchUp(); kept == 0 || kept > 10 || again > 200 {
		t.Errorf("kept %d, and a second comparison took %d bytes", kept, again)
	}
	testkit.OK(a.Registry.Trust(t.Context(), later.ID(), ""))
	p.Forget()
	catchUp()
	if a.Set.Len() < 100 || a.Set.Len() > 100+kept {
		t.Errorf("has %d documents once 100 are trusted", a.Set.Len())
	}
}

func TestRevocationsComeFirstAndLargeAnswersInParts(t *testing.T) {
	store := testkit.Store(t, t.TempDir())
	a, b, key := shelfIn(store, registry.Policy{}), newLocal(t, registry.Policy{}), capsule.NewKey()
	testkit.OK(a.Registry.Trust(t.Context(), key.ID(), ""))
	for i := range 6 {
		large := testkit.Variant(i, key, func(c *capsule.Capsule) {
			c.Reproduction[0].Result = strings.Repeat("x", capsule.MaxPayload-2000)
		})
		b.put(large, testkit.Must(capsule.Revoke(large.CID, key)))
	}
	_, catchUp := link(a, b)
	catchUp()
	var statuses []registry.Status
	feed := testkit.Must(alerts.Subscribe(t.Context(), store, alerts.Subscription{}))
	for _, alert := range testkit.Must(feed.Next(t.Context())) {
		statuses = append(statuses, registry.Status(alert.Status))
	}
	testkit.Equal(t, "every status that the capsules ever had", statuses, slices.Repeat([]registry.Status{registry.Revoked}, 6))
}

func TestAStrangersRevocationComesWithACapsuleThatIsWelcome(t *testing.T) {
	a, b, stranger, auditor := newLocal(t, registry.Policy{StrangerBytes: 1}), newLocal(t, registry.Policy{}), capsule.NewKey(),
		capsule.NewKey()
	testkit.OK(a.Registry.Trust(t.Context(), auditor.ID(), ""))
	a.put(small(1, stranger)...)
	cosigned := testkit.Must(capsule.Cosign(testkit.Variant(1, stranger), auditor))
	b.put(cosigned, testkit.Must(capsule.Revoke(cosigned.CID, stranger)))
	_, catchUp := link(a, b)
	catchUp()
	testkit.Equal(t, "its status, with no room for strangers", testkit.Must(a.Registry.Get(t.Context(), cosigned.CID)).Status,
		registry.Revoked)
}

func TestFindSkipsQuotasAndOtherNetworks(t *testing.T) {
	a, b, key := newLocal(t, registry.Policy{StrangerBytes: 1}), newLocal(t, registry.Policy{}), capsule.NewKey()
	open, private := testkit.Variant(1, key), testkit.Variant(2, key)
	a.put(small(1, key)...)
	b.put(open, testkit.Must(capsule.Revoke(open.CID, key)))
	testkit.Must(b.Registry.Take(t.Context(), "private", "", private))
	p, _ := link(a, b)
	testkit.Equal(t, "found", []bool{testkit.Must(p.Find(t.Context(), open.CID)), testkit.Must(p.Find(t.Context(), private.CID))},
		"[true false]")
	testkit.Equal(t, "status", testkit.Must(a.Registry.Get(t.Context(), open.CID)).Status, registry.Revoked)
	testkit.Equal(t, "a private capsule, by its digest", testkit.Must(p.get(t.Context(), []capsule.Digest{private.Label().Digest})), "[[]]")
}

func TestBreachesByThePeerThatAnswers(t *testing.T) {
	sum, doc := strings.Repeat("1", 32), small(1, capsule.NewKey())[0]
	line := func(a answer) string { return string(testkit.Must(json.Marshal(a))) + "\n" }
	offering := func(envelope, sent []byte) [2]string {
		label := doc.Label()
		label.Digest = capsule.DigestOf(envelope)
		return [2]string{line(answer{Ranges: []listing{{Sum: sum, Labels: []capsule.Label{label}}}}),
			`{"envelopes":[` + string(sent) + "]}\n"}
	}
	forged, spaced := bytes.Replace(doc.Envelope(), []byte(`"payload":"ey`), []byte(`"payload":"ez`), 1),
		bytes.Replace(doc.Envelope(), []byte(":"), []byte(": "), 1)
	unknown := bytes.Replace(doc.Envelope(), []byte("thymus.attestation"), []byte("thymus.later"), 1)
	for want, answers := range map[string][2]string{
		"invalid character":     {"junk\n"},
		"larger than":           {strings.Repeat(" ", maxAnswer+1)},
		"each range":            {"{}\n"},
		"wrong number of parts": {line(answer{Ranges: []listing{{Sum: sum, Parts: []string{sum}}}})},
		"another envelope":      offering(doc.Envelope(), forged),
		"no envelope":           offering(doc.Envelope(), nil),
		"does not match":        offering(forged, forged),
		"one encoding":          offering(spaced, spaced),
		"its label said":        offering(unknown, unknown),
	} {
		a := newLocal(t, registry.Policy{})
		testkit.OK(a.Registry.Trust(t.Context(), doc.Label().Signers[0], ""))
		err := pull(pullerOf(a, func(request []byte) []byte {
			if bytes.Contains(request, []byte(`"get"`)) {
				return []byte(answers[1])
			}
			return []byte(answers[0])
		}))
		testkit.WantError(t, err, want)
		if !errors.Is(err, ErrBreach) {
			t.Errorf("%v is not a breach", err)
		}
	}
	if err := pull(pullerOf(newLocal(t, registry.Policy{}), func([]byte) []byte { return []byte(`{"ranges":[`) })); err == nil ||
		errors.Is(err, ErrBreach) {
		t.Errorf("an answer that was cut off gave %v", err)
	}
}

func TestAnEndlessTreeEndsTheWalk(t *testing.T) {
	ranges := 0
	p := pullerOf(newLocal(t, registry.Policy{}), func(data []byte) []byte {
		var r request
		var a answer
		testkit.OK(json.Unmarshal(data, &r))
		for _, s := range r.List {
			l := listing{Sum: strings.Repeat("1", 32)}
			ranges++
			if len(s.Prefix) < 64 {
				l.Parts = slices.Repeat([]string{l.Sum}, 16)
			}
			a.Ranges = append(a.Ranges, l)
		}
		return append(testkit.Must(json.Marshal(a)), '\n')
	})
	if more := testkit.Must(p.Walk(t.Context())); !more || ranges > maxWalked+maxRanges {
		t.Errorf("it asked for %d ranges, and says of more: %t", ranges, more)
	}
}

func FuzzServe(f *testing.F) {
	s := newLocal(f, registry.Policy{})
	s.put(small(70, capsule.NewKey())...)
	zeros := strings.Repeat("0", 32)
	for _, seed := range []string{`{"list":[{"prefix":"","sum":"` + zeros + `"}]}`, `{"list":[{"prefix":"G"}]}`,
		`{"get":["` + zeros + zeros + `"]}`, `{"get":["0"]}`, `{"find":"%"}`, `null`} {
		f.Add([]byte(seed + "\n"))
	}
	f.Fuzz(func(t *testing.T, request []byte) {
		if answer, err := s.answer(request); err == nil && !json.Valid(answer) ||
			err != nil && !errors.Is(err, ErrBreach) && !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("got %.100q, %v", answer, err)
		}
	})
}
