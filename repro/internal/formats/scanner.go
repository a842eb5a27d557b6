package formats

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/textfile"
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

// An envelope is an object that lists its records under listKey and says what
// they share under headerKey. It may be far larger than any one record.
const (
	listKey   = "simulations"
	headerKey = "info"
)

const (
	whitespace    = " \t\r\n"
	byteOrderMark = "\ufeff"
)

var (
	errNotRecord = errors.New("expected a JSON object")
	errCutShort  = errors.New("the JSON is cut short; was the file still being written?")
	errOpenQuote = errors.New("a line ends inside a string; was it only half written?")
)

// A scanner cuts JSON text into records: objects that stand alone, in arrays
// or in envelopes. Unlike json.Decoder it knows its line, and it applies the
// limits on size and depth before it has buffered more than they allow.
type scanner struct {
	in        *bufio.Reader
	line      int
	maxRecord int
	inArray   bool
}

func newScanner(r io.Reader, maxRecord int) *scanner {
	return &scanner{in: bufio.NewReaderSize(r, 32<<10), line: 1, maxRecord: maxRecord}
}

// scan passes each record to visit, and adds the place to any error.
func (s *scanner) scan(visit func(record) error) error {
	item := func(rec record) error { return s.item(rec, visit) }
	for {
		next, err := s.peek()
		s.inArray = next == '['
		switch {
		case errors.Is(err, errCutShort):
			return nil // between values, the text may end
		case err != nil:
			return s.here().blame(err)
		case s.inArray:
			s.skip(1)
			err = s.elements(item)
		default:
			err = item(s.here())
		}
		if err != nil {
			return err
		}
	}
}

func (s *scanner) errTooLarge() error {
	return fmt.Errorf("the record is larger than the limit of %d MiB", s.maxRecord>>20)
}

func (s *scanner) here() record { return record{line: s.line} }

// elements has read consume each element of an array whose "[" is behind it.
func (s *scanner) elements(read func(record) error) error {
	for count := 0; ; count++ {
		next, err := s.peek()
		switch {
		case err != nil:
		case next == ']':
			s.skip(1)
			return nil
		case count > 0 && next != ',':
			err = fmt.Errorf(`expected "," or "]" after record %d`, count)
		case count > 0:
			s.skip(1)
			next, err = s.peek()
			if next == ']' {
				err = fmt.Errorf("a comma follows the last record, number %d", count)
			}
		}
		if err != nil {
			return s.here().blame(err)
		}
		if err := read(record{line: s.line, number: count + 1}); err != nil {
			return err
		}
	}
}

// item reads a record, or an envelope of them.
func (s *scanner) item(rec record, visit func(record) error) error {
	atList, err := s.object(&rec, true)
	switch {
	case err != nil:
		return rec.blame(err)
	case atList:
		return s.envelope(rec, visit)
	}
	return deliver(rec, visit)
}

// envelope reads on from the "[" of outer's list. Records that come before
// their header wait for it.
func (s *scanner) envelope(outer record, visit func(record) error) error {
	header, err := jsonv.Decode(slices.Concat(outer.data, []byte("]}")))
	if err != nil {
		return outer.blame(err)
	}
	_, ready := jsonv.Get(header, headerKey)
	var waiting []record
	listLine := s.line
	err = s.elements(func(rec record) error {
		if _, err := s.object(&rec, false); err != nil {
			return rec.blame(err)
		}
		if !ready {
			waiting = append(waiting, rec)
			return nil
		}
		rec.header = header
		return deliver(rec, visit)
	})
	if err != nil {
		return err
	}

	outer.line += s.line - listLine // keeps the lines after the list true
	outer.data = append(outer.data, ']')
	if _, err = s.members(&outer, false); err == nil {
		header, err = jsonv.Decode(outer.data)
	}
	if err != nil {
		return outer.blame(err)
	}
	for _, rec := range waiting {
		rec.header = header
		if err := deliver(rec, visit); err != nil {
			return err
		}
	}
	return nil
}

func deliver(rec record, visit func(record) error) error {
	err := rec.checkEncoding()
	if err == nil {
		err = visit(rec)
	}
	if err != nil {
		return rec.blame(err)
	}
	return nil
}

// object copies the next object into rec, as far as [scanner.members] goes.
func (s *scanner) object(rec *record, stopAtList bool) (atList bool, err error) {
	next, err := s.peek()
	if err != nil {
		return false, err
	}
	if next != '{' {
		return false, errNotRecord
	}
	s.skip(1)
	rec.data = []byte{'{'}
	return s.members(rec, stopAtList)
}

// members appends the rest of an open object to rec. With stopAtList it stops
// early, just inside an envelope's list. It only matches brackets: checking the
// syntax is left to whoever decodes the record.
func (s *scanner) members(rec *record, stopAtList bool) (atList bool, err error) {
	at := nesting{depth: 1}
	for at.depth > 0 {
		chunk, err := s.buffered()
		if errors.Is(err, errCutShort) {
			return false, rec.unfinished(err)
		}
		if err != nil {
			return false, err
		}
		n, err := at.advance(chunk)
		rec.data = append(rec.data, chunk[:n]...)
		s.skip(n)
		if len(rec.data) > s.maxRecord {
			err = s.errTooLarge()
		}
		if err != nil {
			return false, rec.unfinished(err)
		}
		if stopAtList && at.depth == 2 && !at.quoted && endsWith(rec.data, `"`+listKey+`"`, ":", "[") {
			return true, nil
		}
	}
	return false, nil
}

// endsWith reports whether data ends in tokens, with any white space between them.
func endsWith(data []byte, tokens ...string) bool {
	for _, token := range slices.Backward(tokens) {
		rest, found := bytes.CutSuffix(data, []byte(token))
		if !found {
			return false
		}
		data = bytes.TrimRight(rest, whitespace)
	}
	return true
}

// nesting is a position inside a JSON object.
type nesting struct {
	depth           int
	quoted, escaped bool
}

// advance moves through chunk and returns how far it got. It pauses after the
// object's closing brace, and after the "[" that opens one of its members.
func (at *nesting) advance(chunk []byte) (int, error) {
	for i, c := range chunk {
		switch {
		case at.quoted && (c == '\n' || c == '\r'):
			return i, errOpenQuote
		case at.escaped:
			at.escaped = false
		case c == '"':
			at.quoted = !at.quoted
		case at.quoted:
			at.escaped = c == '\\'
		case c == '{' || c == '[':
			at.depth++
			if at.depth > jsonv.MaxDepth {
				return i, jsonv.ErrTooDeep
			}
			if at.depth == 2 && c == '[' {
				return i + 1, nil
			}
		case c == '}' || c == ']':
			at.depth--
			if at.depth == 0 {
				return i + 1, nil
			}
		}
	}
	return len(chunk), nil
}

// peek returns the next byte after white space, and after the byte order marks
// that joining files leaves in the middle.
func (s *scanner) peek() (byte, error) {
	for {
		chunk, err := s.buffered()
		if err != nil {
			return 0, err
		}
		if blank := len(chunk) - len(bytes.TrimLeft(chunk, whitespace)); blank > 0 {
			s.skip(blank)
			continue
		}
		next := chunk[0]
		if next != byteOrderMark[0] {
			return next, nil
		}
		if head, _ := s.in.Peek(len(byteOrderMark)); string(head) != byteOrderMark {
			return next, nil
		}
		s.skip(len(byteOrderMark))
	}
}

// buffered returns at least one unread byte.
func (s *scanner) buffered() ([]byte, error) {
	_, err := s.in.Peek(1)
	if errors.Is(err, io.EOF) {
		return nil, errCutShort
	}
	if err != nil {
		return nil, err
	}
	return s.in.Peek(s.in.Buffered())
}

// skip consumes n bytes that are already buffered, which cannot fail.
func (s *scanner) skip(n int) {
	skipped, _ := s.in.Peek(n)
	s.line += bytes.Count(skipped, []byte("\n"))
	_, _ = s.in.Discard(n)
}

// lines passes the records on the remaining lines to visit, and counts the lines
// that are damaged. A killed program leaves half a line, and may append more later.
func (s *scanner) lines(visit func(record) error) (damaged int, _ error) {
	lines := bufio.NewScanner(s.in)
	lines.Buffer(nil, s.maxRecord)
	lines.Split(textfile.SplitLines())
	for ; lines.Scan(); s.line++ {
		for rest := lines.Bytes(); ; {
			rest = bytes.TrimLeft(rest, whitespace+byteOrderMark)
			if len(rest) == 0 {
				break
			}
			var data json.RawMessage
			if rest[0] != '{' || json.NewDecoder(bytes.NewReader(rest)).Decode(&data) != nil || !utf8.Valid(data) {
				damaged++
				break
			}
			rec := record{line: s.line, data: data}
			if err := visit(rec); err != nil {
				return damaged, rec.blame(err)
			}
			rest = rest[len(data):]
		}
	}
	err := lines.Err()
	if errors.Is(err, bufio.ErrTooLong) {
		err = s.errTooLarge()
	}
	if err != nil {
		return damaged, s.here().blame(err)
	}
	return damaged, nil
}

// endedHalfWritten reports whether a scan failed only because the text stops in
// the middle of its last record. An array that is cut short may have lost any number.
func (s *scanner) endedHalfWritten(scanErr error) bool {
	if s.inArray || !errors.Is(scanErr, errCutShort) && !errors.Is(scanErr, errOpenQuote) {
		return false
	}
	_, err := s.peek()
	return errors.Is(err, errCutShort)
}
