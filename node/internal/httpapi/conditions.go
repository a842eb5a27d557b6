package httpapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/statecore"
)

// assumptions is an "assume" field: one answer of the state route, or a list of them.
type assumptions []statecore.Assumption

func (a *assumptions) UnmarshalJSON(data []byte) error {
	if data[0] == '{' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	// A misspelt condition must not pass for none, or for another.
	strict := json.NewDecoder(bytes.NewReader(data))
	strict.DisallowUnknownFields()
	if strict.Decode((*[]statecore.Assumption)(a)) != nil || slices.ContainsFunc(*a, func(s statecore.Assumption) bool { return s.Hash == "" }) {
		return errors.New(`"assume" must be {"ids": […], "hash": "…"}, or a list of those`)
	}
	return nil
}

func etag(hash string) string { return `"` + hash + `"` }

// etags returns the hashes in a conditional header. Quotes are optional, and a
// weak tag counts, because a proxy that compresses may have weakened ours.
func (x *exchange) etags(header string) (hashes []string) {
	for _, line := range x.r.Header.Values(header) {
		for tag := range strings.SplitSeq(line, ",") {
			hashes = append(hashes, strings.Trim(strings.TrimPrefix(strings.TrimSpace(tag), "W/"), `"`))
		}
	}
	return hashes
}

// conditions turns If-Match and If-None-Match on a write of id into assumptions.
func (a *api) conditions(x *exchange, id string) (assumed assumptions, _ error) {
	match, noneMatch := x.etags("If-Match"), x.etags("If-None-Match")
	if len(noneMatch) > 0 && !slices.Equal(noneMatch, []string{"*"}) {
		return nil, invalid("on a write, If-None-Match can only be *")
	} else if len(noneMatch) > 0 && id != "" {
		assumed = append(assumed, statecore.Assumption{IDs: []string{id}, Hash: statecore.Absent})
	}
	switch {
	case len(match) == 0:
		return assumed, nil
	case id == "" || slices.Contains(match, ""):
		return nil, invalid(`If-Match needs an ETag, and the object's "id"`)
	case len(match) == 1 && match[0] != "*":
		return append(assumed, statecore.Assumption{IDs: []string{id}, Hash: match[0]}), nil
	}
	// Of several versions that would do, only the present one can still be there at the commit.
	now, err := statecore.Read(x.ctx, a.store, func(v statecore.View) (statecore.Assumption, error) { return v.State(x.ns, id) })
	if err == nil && !matches(match, now.Hash) {
		// The commit will refuse this, unless it is a repeat that has its answer already.
		now.Hash = "none of those given"
	}
	return append(assumed, now), err
}

func matches(etags []string, hash string) bool {
	return slices.Contains(etags, hash) || slices.Contains(etags, "*") && hash != statecore.Absent
}
