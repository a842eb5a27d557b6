package labels

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
)

// A record is a row or an object, by its keys as [plainKey] gives them.
type record struct {
	where  string // for errors
	fields map[string]string
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "", ".", "")

// plainKey lets "Session ID", session_id and sessionId be one key.
func plainKey(key string) string { return separators.Replace(strings.ToLower(strings.TrimSpace(key))) }

// first returns the value of the first of some keys that has one.
func (r record) first(keys ...string) string {
	for _, key := range keys {
		if value := r.fields[key]; value != "" {
			return value
		}
	}
	return ""
}

func parse(text []byte) ([]record, error) {
	switch start := bytes.TrimSpace(text); {
	case len(start) == 0:
		return nil, errors.New("it is empty")
	case bytes.HasPrefix(start, []byte("PK\x03\x04")):
		return nil, errors.New("it is a workbook or an archive; save the sheet as CSV")
	case bytes.IndexByte(start, 0) >= 0:
		return nil, errors.New("it is not text; save it as CSV or JSON Lines, in UTF-8")
	case start[0] == '{' || start[0] == '[':
		return parseJSON(text)
	}
	return parseTable(text)
}

// parseJSON reads a stream of objects, of lists of them, or of pages that have such a list under "data".
func parseJSON(text []byte) (records []record, _ error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber() // a float would round a long id
	for {
		var value any
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return records, nil
		} else if err != nil {
			return nil, fmt.Errorf("the JSON is broken after record %d: %w", len(records), err)
		}
		if page, _ := value.(map[string]any); page != nil {
			if data, isList := page["data"].([]any); isList && (len(page) == 1 || page["meta"] != nil) {
				value = data
			}
		}
		items, isList := value.([]any)
		if !isList {
			items = []any{value}
		}
		for _, item := range items {
			r := record{fmt.Sprint("record ", len(records)+1), map[string]string{}}
			object, isObject := item.(map[string]any)
			if !isObject {
				return nil, fmt.Errorf("%s is not an object", r.where)
			}
			r.take("", object)
			records = append(records, r)
		}
	}
}

// take adds an object's plain values, and those one level down, as trace.sessionId.
func (r record) take(prefix string, object map[string]any) {
	for key, value := range object {
		switch value := value.(type) {
		case string, bool, json.Number:
			r.fields[prefix+plainKey(key)] = strings.TrimSpace(fmt.Sprint(value))
		case map[string]any:
			if prefix == "" {
				r.take(plainKey(key), value)
			}
		}
	}
}

func parseTable(text []byte) (records []record, _ error) {
	table := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))
	comma := commaOf(table)
	reader := csv.NewReader(strings.NewReader(table))
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = comma, -1, comma != '\t'
	var header []string
	for {
		cells, err := reader.Read()
		switch {
		case errors.Is(err, io.EOF):
			return records, nil
		case err != nil:
			return nil, err
		case filled(cells) == 0:
			continue
		case header == nil && filled(cells) < 2: // a title
			continue
		case header == nil:
			header = cells
			continue
		}
		line, _ := reader.FieldPos(0)
		r, err := recordOf(header, cells)
		if err != nil {
			return nil, fmt.Errorf("line %d %w", line, err)
		}
		r.where = fmt.Sprint("line ", line)
		records = append(records, r)
	}
}

func recordOf(header, cells []string) (record, error) {
	r := record{fields: map[string]string{}}
	if len(cells) > len(header) && filled(cells[len(header):]) > 0 {
		return r, errors.New("has more cells than the header; a cell with a separator in it needs quotes")
	}
	for i, name := range header {
		key, cell := plainKey(name), ""
		if i < len(cells) {
			cell = strings.TrimSpace(cells[i])
		}
		if other, twice := r.fields[key]; twice && key != "" && other != cell {
			return r, fmt.Errorf("has two columns named %.40q, which differ", name)
		}
		r.fields[key] = cell
	}
	return r, nil
}

func filled(cells []string) (n int) {
	for _, cell := range cells {
		if strings.TrimSpace(cell) != "" {
			n++
		}
	}
	return n
}

const commas = ",;\t|"

// commaOf goes by the first line that has any.
func commaOf(table string) rune {
	for line := range strings.Lines(table) {
		if strings.ContainsAny(line, commas) {
			return likeliestComma(line)
		}
	}
	return ','
}

func likeliestComma(header string) rune {
	best := ','
	for _, other := range commas {
		if strings.Count(header, string(other)) > strings.Count(header, string(best)) {
			best = other
		}
	}
	return best
}
