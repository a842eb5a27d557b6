package bundle

import (
	"bytes"
	"cmp"
	"encoding/json"
	"iter"
	"math"
	"slices"
	"strconv"
)

// keys lists an object's keys as JavaScript does: array indexes in rising
// order, and then the others as the document has them.
func (b *Bundle) keys(path ...string) []string {
	text := b.text
	for _, key := range path {
		text = member(text, key)
	}
	keys, seen := []string{}, map[string]bool{}
	for key := range members(text) {
		if !seen[key] {
			keys, seen[key] = append(keys, key), true
		}
	}
	slices.SortStableFunc(keys, func(a, b string) int { return cmp.Compare(arrayIndex(a), arrayIndex(b)) })
	return keys
}

func arrayIndex(key string) uint64 {
	if n, err := strconv.ParseUint(key, 10, 32); err == nil && strconv.FormatUint(n, 10) == key {
		return n
	}
	return math.MaxUint32
}

// member returns the text of a key's last value, or nil.
func member(text []byte, key string) (value json.RawMessage) {
	for k, v := range members(text) {
		if k == key {
			value = v
		}
	}
	return value
}

// members yields those of an object, and nothing for any other valid JSON.
func members(text []byte) iter.Seq2[string, json.RawMessage] {
	return func(yield func(string, json.RawMessage) bool) {
		dec := json.NewDecoder(bytes.NewReader(text))
		if open, _ := dec.Token(); open != json.Delim('{') {
			return
		}
		for dec.More() {
			var value json.RawMessage
			token, _ := dec.Token()
			if key, ok := token.(string); !ok || dec.Decode(&value) != nil || !yield(key, value) {
				return
			}
		}
	}
}
