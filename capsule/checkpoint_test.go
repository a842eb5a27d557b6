package capsule

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/statecore/ledger"
)

func TestACheckpointHasRoomForManyNamespaces(t *testing.T) {
	var s Statement
	for i := range 4000 {
		s.Heads = append(s.Heads, ledger.Head{Namespace: fmt.Sprint("tenant-", i), Seq: 1 << 60, Hash: strings.Repeat("ab", 32)})
	}
	c, err := SignCheckpoint(s, NewKey())
	if err != nil || len(c.Payload) <= MaxPayload || c.Heads[3999] != s.Heads[3999] {
		t.Errorf("got the error %v, or lost a head", err)
	}
}

func TestOpenCheckpointRefuses(t *testing.T) {
	key := NewKey()
	const rest = `"heads":[],"ledger":"L","publisher":%q,"time":"2026-01-01T00:00:00Z","version":%d}`
	for name, c := range map[string]struct {
		payloadType Kind
		start       string
		version     int
		signer      ID
		want        error
	}{
		"nothing":        {kindCheckpoint, `{`, 1, key.ID(), nil},
		"another signer": {kindCheckpoint, `{`, 1, NewKey().ID(), ErrInvalid},
		"another type":   {KindRevocation, `{`, 1, key.ID(), ErrInvalid},
		"an unknown key": {kindCheckpoint, `{"a":1,`, 1, key.ID(), ErrInvalid},
		"version zero":   {kindCheckpoint, `{`, 0, key.ID(), ErrInvalid},
		"a newer format": {kindCheckpoint, `{"a":1,`, 2, key.ID(), ErrUnsupported},
	} {
		data, err := sign(c.payloadType, fmt.Appendf([]byte(c.start), rest, key.ID(), c.version), key)
		if err == nil {
			_, err = OpenCheckpoint(data, c.signer)
		}
		if !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}
