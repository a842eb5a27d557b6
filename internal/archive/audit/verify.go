package audit

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/zeebo/blake3"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/chain"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/temporal"
)

// maxLine is well above the largest entry.
const maxLine = 64 << 20

// Verify reads an export that signer should have made. An earlier checkpoint is
// optional. An error means that it could not judge; any change is a break.
func Verify(r io.Reader, signer capsule.ID, earlier *statecore.Checkpoint) (statecore.Verification, error) {
	if signer == "" {
		return statecore.Verification{}, errors.New("it can only be verified against a key")
	}
	return (&verifier{signer: signer}).read(r, earlier)
}

func (v *verifier) read(r io.Reader, earlier *statecore.Checkpoint) (statecore.Verification, error) {
	lines := bufio.NewScanner(textfile.NewReader(r))
	lines.Buffer(make([]byte, 64<<10), maxLine)
	lines.Split(textfile.SplitLines())
	if !lines.Scan() && lines.Err() == nil {
		return statecore.Verification{}, errors.New("it is empty")
	}
	h, err := readHeader(lines.Bytes())
	if err != nil {
		return statecore.Verification{}, err
	}
	v.header = h
	v.Auditor = statecore.NewAuditor(h.Ledger, earlier)
	v.digest = blake3.New()
	if h.Format != formatName {
		if lines.Err() == nil && !isEntryOrTrailer(lines.Bytes()) && (!lines.Scan() || !isEntryOrTrailer(lines.Bytes())) {
			return statecore.Verification{}, errors.New("it is not a JSON Lines export of thymus audit export")
		}
		v.fault("line 1 is not the export's header")
		return v.Verification, lines.Err()
	}
	v.hash(lines.Bytes())
	for n := 2; lines.Scan(); n++ {
		if v.ended {
			v.fault("line %d was added after the checkpoint", n)
			break
		}
		if err := v.take(n, lines.Bytes()); err != nil {
			return v.Verification, err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return v.Verification, fmt.Errorf("it has a line longer than the limit of %d MiB", maxLine>>20)
	}
	if !v.ended {
		v.fault("it does not end with a checkpoint: it was cut short")
	}
	return v.Verification, lines.Err()
}

// readHeader returns the zero header for a line that is none.
func readHeader(line []byte) (h header, _ error) {
	_ = json.Unmarshal(line, &h) // a newer format may give other keys other types
	if h.Format == formatName && (h.Version > Format || h.Chain > chain.Version) {
		return h, fmt.Errorf("it has format %d, chain %d, and this release reads up to %d and %d; upgrade thymus",
			h.Version, h.Chain, Format, chain.Version)
	}
	return h, nil
}

// isEntryOrTrailer tells an export that has lost its header from some other file.
func isEntryOrTrailer(line []byte) bool {
	var l entryLine
	return bytes.HasPrefix(line, []byte(trailerStart)) || json.Unmarshal(line, &l) == nil && len(l.Commitment) > 0
}

// A verifier follows the chains, which say where a change is, and digests the
// lines, which catches the changes that no chain covers.
type verifier struct {
	*statecore.Auditor
	header header
	signer capsule.ID
	digest *blake3.Hasher
	ended  bool
	made   time.Time
	// visit, if set, is shown each entry for as long as there is no break.
	visit func(*chain.Entry) error
}

func (v *verifier) fault(format string, args ...any) {
	v.Add(statecore.Break{Reason: fmt.Sprintf(format, args...)})
}

func (v *verifier) hash(line []byte) { fmt.Fprintf(v.digest, "%s\n", line) }

func (v *verifier) take(n int, line []byte) error {
	v.ended = bytes.HasPrefix(line, []byte(trailerStart))
	if v.ended {
		return v.end(n, line)
	}
	v.hash(line)
	e, err := readEntry(line)
	if err != nil {
		v.fault("line %d is not an entry: %.200v", n, err)
		return nil //nolint:nilerr // it is a finding
	}
	v.Check(e)
	if v.visit != nil && v.OK {
		return v.visit(e)
	}
	return nil
}

func readEntry(line []byte) (*chain.Entry, error) {
	var l entryLine
	if err := json.Unmarshal(line, &l); err != nil {
		return nil, err
	}
	if l.Namespace == "" || l.Seq < 1 {
		return nil, errors.New("it needs an ns and a seq")
	}
	return l.entry()
}

func (v *verifier) end(n int, line []byte) error {
	envelope := bytes.TrimSuffix(line[len(trailerStart):], []byte("}"))
	c, err := capsule.OpenCheckpoint(envelope, cmp.Or(v.signer, claimedSigner(envelope)))
	switch {
	case errors.Is(err, capsule.ErrUnsupported):
		return err
	case err != nil:
		v.fault("line %d: %v", n, err)
		return nil
	case !bytes.Equal(line, trailer(c)):
		v.fault("line %d was edited", n)
	}
	v.made = c.Time
	err = v.End(v.header.Namespace, c.Heads)
	if v.OK && c.Export != hex.EncodeToString(v.digest.Sum(nil)) {
		v.fault("the lines are not those that were signed: one was edited or moved")
	}
	return err
}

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
