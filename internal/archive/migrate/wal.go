package migrate

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/fxamacker/cbor/v2"

	"github.com/thymus-network/thymus/internal/base/jsonv"
)

// A record is a header, a CBOR body, and a CRC-32C of both, all big-endian.
const (
	magic       = "ASTW"
	versionAt   = 4
	secondsAt   = 22
	lengthAt    = 30
	headerSize  = 34
	trailerSize = 4

	maxSeconds = 1 << 33 // in the year 2242
)

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	errCut     = errors.New("the record is cut short")

	// The options are constants, and valid.
	decoder, _ = cbor.DecOptions{
		DefaultMapType:  reflect.TypeFor[map[string]any](),
		MaxNestedLevels: jsonv.MaxDepth + 2, MaxArrayElements: maxRecord, MaxMapPairs: maxRecord,
	}.DecMode()
)

func (r *reader) segment(ctx context.Context, path string, data []byte) error {
	for at := 0; at < len(data) && ctx.Err() == nil; {
		record, err := frame(data[at:])
		size := len(record)
		if err == nil {
			err = r.record(record)
		} else {
			size = nextRecord(data[at:])
		}
		if err != nil {
			flaw := Flaw{File: path, Offset: int64(at), Reason: fmt.Sprintf("%v (%d bytes)", err, size)}
			if at+size == len(data) && torn(data[at:], err) {
				r.Torn = append(r.Torn, flaw)
			} else {
				r.Damaged = append(r.Damaged, flaw)
			}
		}
		at += size
	}
	return ctx.Err()
}

// frame returns the record that data starts with, if its checksum holds.
func frame(data []byte) ([]byte, error) {
	if !bytes.HasPrefix([]byte(magic), data[:min(len(data), len(magic))]) {
		return nil, errors.New("no record starts here")
	}
	if len(data) < headerSize {
		return nil, errCut
	}
	length := binary.BigEndian.Uint32(data[lengthAt:])
	if length > maxRecord {
		return nil, fmt.Errorf("the record is longer than the limit of %d MiB", maxRecord>>20)
	}
	end := headerSize + int(length)
	if len(data) < end+trailerSize {
		return nil, errCut
	}
	if crc32.Checksum(data[:end], castagnoli) != binary.BigEndian.Uint32(data[end:]) {
		return nil, errors.New("the record's checksum is wrong")
	}
	return data[:end+trailerSize], nil
}

// nextRecord returns the offset of the next sound record, or the end of data.
// AgentState appends after a torn record, so acknowledged writes may follow one.
func nextRecord(data []byte) int {
	for at := 1; ; at++ {
		skip := bytes.Index(data[at:], []byte(magic))
		if skip < 0 {
			return len(data)
		}
		at += skip
		if _, err := frame(data[at:]); err == nil {
			return at
		}
	}
}

// torn reports whether the unreadable end of a segment is what a crash leaves:
// part of a record, or zeros where the file grew but was never written.
func torn(tail []byte, err error) bool {
	if !errors.Is(err, errCut) {
		return len(bytes.TrimLeft(tail, "\x00")) == 0
	}
	// A whole body with a checksum after it means that the length is what is wrong.
	rest, err := decoder.UnmarshalFirst(tail[min(headerSize, len(tail)):], new(cbor.RawMessage))
	return err != nil || len(rest) < trailerSize
}

// record takes in one sound record. Its body is a map from its kind to its fields.
func (r *reader) record(record []byte) error {
	if v := record[versionAt]; v != 1 {
		return fmt.Errorf("the record has version %d, and only 1 is known", v)
	}
	var body map[string]fields
	if err := decoder.Unmarshal(record[headerSize:len(record)-trailerSize], &body); err != nil {
		return err
	}
	seconds := binary.BigEndian.Uint64(record[secondsAt:])
	if len(body) == 1 && seconds < maxSeconds {
		for kind, f := range body {
			return r.apply(kind, f, time.Unix(int64(seconds), 0).UTC())
		}
	}
	return errors.New("the record does not have one kind and a possible time")
}

type fields struct {
	Namespace string `cbor:"ns"`
	ID        string `cbor:"id"`
	Object    any    `cbor:"obj"`
	Spec      any    `cbor:"spec"`
}

func (r *reader) apply(kind string, f fields, at time.Time) error {
	switch kind {
	case "Put":
		data, err := toJSON(f.Object)
		if err != nil {
			return err
		}
		v, err := parseVersion(data)
		if err != nil {
			return err
		}
		r.history(v.Change).log(v)
	case "Delete":
		c := Change{Namespace: f.Namespace, ID: f.ID, Time: at, Delete: true}
		r.history(c).log(version{Change: c})
	case "InvariantSet":
		spec, err := toJSON(f.Spec)
		if err != nil {
			return err
		}
		r.Invariants[f.Namespace] = spec
	case "LeaseAcquire", "LeaseRenew", "LeaseRelease":
		r.Left.Leases++
	case "Idempotency":
		r.Left.IdempotencyKeys++
	case "ClaimAssert", "ProofStore", "ClaimRetract", "ChallengeRecord":
		r.Left.Claims++
	default:
		return fmt.Errorf("the record is of the unknown kind %.40q", kind)
	}
	return nil
}

// toJSON encodes decoded CBOR, which it consumes.
func toJSON(v any) ([]byte, error) {
	v, err := jsonValue(v)
	if err != nil {
		return nil, err
	}
	return jsonv.Encode(v), nil
}

func jsonValue(v any) (_ any, err error) {
	switch v := v.(type) {
	case nil, bool, string:
		return v, nil
	case uint64, int64:
		return json.Number(fmt.Sprint(v)), nil
	case float64:
		return float(v)
	case []any:
		for i := 0; i < len(v) && err == nil; i++ {
			v[i], err = jsonValue(v[i])
		}
		return v, err
	case map[string]any:
		for key, item := range v {
			if v[key], err = jsonValue(item); err != nil {
				return nil, err
			}
		}
		return v, nil
	}
	return nil, fmt.Errorf("JSON has no value like this %T", v)
}

// float keeps the point in 1.0, which a typed client tells from 1.
func float(f float64) (json.Number, error) {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return "", fmt.Errorf("JSON has no number %v", f)
	}
	if size := math.Abs(f); size >= 1e16 || size != 0 && size < 1e-5 {
		return json.Number(strconv.FormatFloat(f, 'e', -1, 64)), nil
	}
	text := strconv.FormatFloat(f, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return json.Number(text), nil
}
