package audit

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/chain"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/temporal"
)

// An Export is one that is read for its events.
type Export struct {
	io.Reader
	// Signer is who should have made it. If it is empty, the export need only agree with itself.
	Signer capsule.ID
	// Made is known once it has been read to its end.
	Made time.Time
}

var errEnough = errors.New("no more is wanted")

// Happenings yields the events that went ahead in one namespace, or in all if ns
// is empty. It verifies the export on the way, and ends with an error if that is broken.
func (x *Export) Happenings(ns string) temporal.Source {
	return func(yield func(*event.Happening, error) bool) {
		v := &verifier{signer: x.Signer, visit: func(e *chain.Entry) error {
			if ns != "" && e.Namespace != ns {
				return nil
			}
			happened, err := statecore.Happening(e)
			if happened != nil && !yield(happened, nil) {
				return errEnough
			}
			return err
		}}
		result, err := v.read(x.Reader, nil)
		x.Made = v.made
		if err == nil && !result.OK {
			err = fmt.Errorf("the export is broken (%s); see thymus audit verify", result.Breaks[0].Reason)
		}
		if err != nil && !errors.Is(err, errEnough) {
			yield(nil, err)
		}
	}
}

// claimedSigner returns the first key that an envelope names, if it names one.
func claimedSigner(envelope []byte) capsule.ID {
	var e struct{ Signatures []struct{ KeyID capsule.ID } }
	if json.Unmarshal(envelope, &e) != nil || len(e.Signatures) == 0 {
		return ""
	}
	return e.Signatures[0].KeyID
}
