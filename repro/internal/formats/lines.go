package formats

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/thymus-network/thymus/internal/base/textfile"
)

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
		err = fmt.Errorf("the record is larger than the limit of %d MiB", s.maxRecord>>20)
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
