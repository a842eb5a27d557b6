package statecore

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/theory/jsonpath"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/ledger"
)

const (
	maxFilters = 32 // tags, and JSONPaths
	maxPath    = 1024
)

// A Query selects current objects. All its parts must hold, and the zero Query selects all.
type Query struct {
	Tags map[string]string
	// Equals maps a JSONPath into the body to a value that it must reach.
	Equals map[string]any
	// Vector ranks the objects, in place of Limit and After.
	Vector *Vector
	// Fields, if set, are the only keys of each body to return.
	Fields []string
	Limit  *int
	// After is the cursor that the page before gave.
	After string
}

// A Vector asks for the TopK objects whose field is nearest to Embedding by cosine.
type Vector struct {
	Field     string
	TopK      int
	Embedding []float64
}

// Query returns objects in order of id, and a cursor if there are more.
func (v View) Query(ns string, q Query) (objects []Object, next string, _ error) {
	matching, err := v.matching(ns, q)
	if err != nil {
		return nil, "", err
	}
	if q.Vector != nil {
		objects, err = nearest(matching, *q.Vector)
	} else {
		objects, next, err = page(matching, q.Limit)
	}
	for i, o := range objects {
		if body, ok := o.Body.(map[string]any); ok && len(q.Fields) > 0 {
			projected := map[string]any{}
			for _, key := range q.Fields {
				if value, found := body[key]; found {
					projected[key] = value
				}
			}
			objects[i].Body = projected
		}
	}
	return append([]Object{}, objects...), next, err
}

func (v View) matching(ns string, q Query) (iter.Seq2[Object, error], error) {
	after, err := base64.RawURLEncoding.DecodeString(q.After)
	switch {
	case err != nil:
		return nil, ledger.Invalid("that is not a cursor that a query gave")
	case len(q.Tags) > maxFilters || len(q.Equals) > maxFilters:
		return nil, ledger.Invalid("a query takes at most %d tags and %[1]d paths", maxFilters)
	case q.Limit != nil && *q.Limit < 0 || q.Vector != nil && q.Vector.TopK < 0:
		return nil, ledger.Invalid("limit and top_k cannot be negative")
	}
	fits, err := bodyFilter(q.Equals)
	if err != nil {
		return nil, err
	}
	puts := v.db.CurrentPuts(ns, string(after))
	if len(q.Tags) > 0 {
		key, err := v.rarestTag(ns, q.Tags)
		if err != nil {
			return nil, err
		}
		puts = v.db.TaggedPuts(ns, key, q.Tags[key], string(after))
	}
	return func(yield func(Object, error) bool) {
		for o, err := range objectsOf(puts) {
			if (err != nil || hasTags(o, q.Tags) && fits(o.Body)) && !yield(o, err) {
				return
			}
		}
	}, ledger.CheckNamespace(ns)
}

func hasTags(o Object, want map[string]string) bool {
	for key, value := range want {
		if got, found := o.Tags[key]; !found || got != value {
			return false
		}
	}
	return true
}

// rarestTag picks the tag to go through. It counts only far enough to tell rare from common.
func (v View) rarestTag(ns string, tags map[string]string) (string, error) {
	keys := jsonv.Keys(tags)
	rarest, fewest := keys[0], 1000
	if len(keys) == 1 {
		return rarest, nil
	}
	for _, key := range keys {
		count, err := v.db.CountTagged(ns, key, tags[key], fewest)
		if err != nil {
			return "", err
		}
		if count < fewest {
			rarest, fewest = key, count
		}
	}
	return rarest, nil
}

func bodyFilter(equals map[string]any) (func(body any) bool, error) {
	paths := map[*jsonpath.Path]any{}
	for text, want := range equals {
		// Repeated descent or nested filters would cost far more than reading the body.
		if len(text) > maxPath || strings.Count(text, "..")+strings.Count(text, "?")+strings.Count(text, ",") > 1 {
			return nil, ledger.Invalid("a JSONPath has at most %d bytes, and one descent, filter or union", maxPath)
		}
		path, err := jsonpath.Parse(text)
		if err != nil && !strings.ContainsAny(text, "[]()") {
			// AgentState's paths are dotted keys, which may hold what JSONPath's shorthand cannot.
			var bracketed strings.Builder
			for key := range strings.SplitSeq(strings.TrimPrefix(text, "$."), ".") {
				fmt.Fprintf(&bracketed, "[%s]", jsonv.Encode(key))
			}
			path, err = jsonpath.Parse("$" + bracketed.String())
		}
		if err != nil {
			return nil, ledger.Invalid("%.80q: %w", text, err)
		}
		paths[path] = want
	}
	return func(body any) bool {
		for path, want := range paths {
			if !slices.ContainsFunc(path.Select(body), func(got any) bool { return jsonv.Equal(got, want) }) {
				return false
			}
		}
		return true
	}, nil
}

func page(all iter.Seq2[Object, error], limit *int) (objects []Object, next string, _ error) {
	for o, err := range all {
		if err != nil {
			return nil, "", err
		}
		if limit != nil && len(objects) == *limit {
			if len(objects) > 0 {
				next = base64.RawURLEncoding.EncodeToString([]byte(objects[len(objects)-1].ID))
			}
			break
		}
		objects = append(objects, o)
	}
	return objects, next, nil
}

func nearest(all iter.Seq2[Object, error], want Vector) (objects []Object, _ error) {
	type scored struct {
		Object
		score float64
	}
	var best []scored
	keepBest := func() {
		slices.SortStableFunc(best, func(a, b scored) int { return cmp.Compare(b.score, a.score) })
		best = best[:min(len(best), want.TopK)]
	}
	for o, err := range all {
		if err != nil {
			return nil, err
		}
		field, _ := jsonv.Get(o.Body, want.Field)
		if score, ok := cosine(field, want.Embedding); ok {
			best = append(best, scored{o, score})
			if len(best)/2 > want.TopK {
				keepBest()
			}
		}
	}
	keepBest()
	for _, s := range best {
		objects = append(objects, s.Object)
	}
	return objects, nil
}

// cosine is defined for an array of numbers as long as b. A zero vector scores 0.
func cosine(field any, b []float64) (float64, bool) {
	items, ok := field.([]any)
	if !ok || len(items) != len(b) {
		return 0, false
	}
	var dot, aa, bb float64
	for i, item := range items {
		n, ok := item.(json.Number)
		if !ok {
			return 0, false
		}
		a, _ := n.Float64()
		dot += a * b[i]
		aa += a * a
		bb += b[i] * b[i]
	}
	if score := dot / math.Sqrt(aa) / math.Sqrt(bb); !math.IsNaN(score) {
		return score, true
	}
	return 0, true
}
