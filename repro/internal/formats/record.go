package formats

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
)

// A record is one JSON object in a stream: an event, or a whole run.
type record struct {
	data   []byte
	line   int // where it starts
	number int // from 1 within its array; 0 outside any
	header any // the rest of the envelope that lists it, if one does
}

// blame places err at the record, and words encoding/json's errors for people.
func (r record) blame(err error) error {
	var syntax *json.SyntaxError
	var mismatch *json.UnmarshalTypeError
	switch {
	case errors.As(err, &syntax):
		err = fmt.Errorf("invalid JSON%s: %w", r.locate(int(syntax.Offset)-1), err)
	case errors.As(err, &mismatch):
		err = fmt.Errorf("%q cannot be a JSON %s", mismatch.Field, mismatch.Value)
	}
	if r.number > 0 {
		return fmt.Errorf("line %d, record %d: %w", r.line, r.number, err)
	}
	return fmt.Errorf("line %d: %w", r.line, err)
}

// locate names the line of a byte, unless that is the record's first line.
func (r record) locate(offset int) string {
	before := r.data[:max(0, min(offset, len(r.data)))]
	if below := bytes.Count(before, []byte("\n")); below > 0 {
		return fmt.Sprintf(" on line %d", r.line+below)
	}
	return ""
}

// checkEncoding refuses the bytes that encoding/json would silently replace.
func (r record) checkEncoding() error {
	if utf8.Valid(r.data) {
		return nil
	}
	for i := 0; ; {
		c, size := utf8.DecodeRune(r.data[i:])
		if c == utf8.RuneError && size == 1 {
			return fmt.Errorf("byte %#x%s is not UTF-8; save the file as UTF-8", r.data[i], r.locate(i))
		}
		i += size
	}
}

// unfinished explains a record that never closed. Bad syntax, such as a line
// cut short and followed by others, is a better reason than the one given.
func (r record) unfinished(reason error) error {
	var syntax *json.SyntaxError
	start := r.data[:min(len(r.data), event.MaxSize)] // enough to hold any one event's line
	if err := jsonv.Unmarshal(start, new(struct{})); errors.As(err, &syntax) {
		return err
	}
	return reason
}
