package catchup

import (
	"errors"
	"io"
	"slices"
	"testing"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/registry"
)

// FuzzPull has a peer give the same two answers to every comparison and every fetch.
func FuzzPull(f *testing.F) {
	from := newLocal(f, registry.Policy{})
	from.put(small(2, capsule.NewKey())...)
	var answers [][]byte
	testkit.OK(pull(pullerOf(newLocal(f, registry.Policy{}), func(request []byte) []byte {
		answers = append(answers, testkit.Must(from.answer(request)))
		return slices.Clone(answers[len(answers)-1])
	})))
	f.Add(answers[0], answers[len(answers)-1])
	f.Add(answers[0], []byte(`{"envelopes":[null]}`+"\n"))
	to := newLocal(f, registry.Policy{})
	f.Fuzz(func(t *testing.T, listed, fetched []byte) {
		asked := 0
		err := pull(pullerOf(to, func(request []byte) []byte {
			asked++
			if asked > maxWalked {
				t.Fatal("the peer keeps this node asking")
			} else if string(request[:7]) == `{"list"` {
				return slices.Clone(listed)
			}
			return slices.Clone(fetched)
		}))
		if err != nil && !errors.Is(err, ErrBreach) && !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Fatalf("the peer's fault is taken for this node's: %v", err)
		}
	})
}

// FuzzGossip takes a message through the steps of the gossip validator, with what it claims to be changed at will.
func FuzzGossip(f *testing.F) {
	key := capsule.NewKey()
	sealed := testkit.Variant(0, key)
	for _, d := range append(small(1, key), sealed, testkit.Must(capsule.Revoke(sealed.CID, key)),
		testkit.Must(capsule.Rotate(key, capsule.NewKey(), "", nil))) {
		f.Add(d.Envelope())
	}
	s := newLocal(f, registry.Policy{})
	f.Fuzz(func(t *testing.T, message []byte) {
		label, err := capsule.Peek(message)
		if err != nil {
			testkit.Equal(t, "is invalid", errors.Is(err, capsule.ErrInvalid), true)
			return
		}
		testkit.Must(s.Registry.Interests(t.Context(), s.Network, label))
		if d, _ := Open(message); d != nil {
			testkit.Equal(t, "the label that it was weighed by", label, d.Label())
			testkit.Must(s.Registry.Take(t.Context(), s.Network, "", d))
		}
	})
}
