package httpapi

import (
	"time"

	"github.com/thymus-network/thymus/internal/operator/captoken"
	"github.com/thymus-network/thymus/statecore"
)

type explainRequest struct {
	Namespace string `json:"ns"`
	Filter    struct {
		Tags     map[string]string `json:"tags"`
		JSONPath any               `json:"jsonpath"`
	} `json:"filter"`
	Vector *struct {
		Field string `json:"field"`
		K     int    `json:"k"`
	} `json:"top_k_vec"`
}

// explain runs a query's filters and reports what they took, in place of an estimate.
func (a *api) explain(x *exchange) error {
	var r explainRequest
	if err := decode(x.body, &r, "ns"); err != nil {
		return err
	}
	x.ns = r.Namespace
	if err := x.allow(captoken.Admin); err != nil {
		return err
	}
	answer, err := read(a, x, map[string]any{"op": "explain", "query": r}, r.measure)
	if err != nil {
		return err
	}
	return x.answer(answer)
}

func (r explainRequest) measure(v statecore.View) (map[string]any, error) {
	plan, indexes, warnings := []map[string]any{}, []string{}, []string{}
	var q statecore.Query
	var left int
	var took time.Duration
	// narrow runs q as it stands, and returns the share of what was left that it keeps.
	narrow := func() (float64, error) {
		start, before := time.Now(), left
		objects, _, err := v.Query(r.Namespace, q)
		left, took = len(objects), time.Since(start)
		return float64(left) / float64(max(before, 1)), err
	}
	if _, err := narrow(); err != nil {
		return nil, err
	}
	q.Tags = r.Filter.Tags
	if len(q.Tags) > 0 {
		kept, err := narrow()
		if err != nil {
			return nil, err
		}
		plan, indexes = append(plan, map[string]any{"op": "filter", "on": "tags", "index": "tags", "selectivity": kept}), append(indexes, "tags")
	}
	reads := left
	path, _ := r.Filter.JSONPath.(map[string]any)
	q.Equals, _ = path["equals"].(map[string]any)
	if len(q.Equals) > 0 {
		kept, err := narrow()
		if err != nil {
			return nil, err
		}
		plan = append(plan, map[string]any{"op": "filter", "on": "jsonpath", "index": "none", "selectivity": kept})
	} else if r.Filter.JSONPath != nil {
		warnings = append(warnings, `jsonpath has no "equals", so it filters nothing`)
	}
	if r.Vector != nil {
		plan = append(plan, map[string]any{"op": "ann", "field": r.Vector.Field, "algo": "exact", "candidates": left, "k": r.Vector.K})
	}
	if len(indexes) == 0 {
		warnings = append(warnings, "with no tags, every object in the namespace is read")
	}
	cost := map[string]any{"cpu_ms": took.Seconds() * 1000, "io_reads": reads}
	return map[string]any{"plan": plan, "estimated_cost": cost, "indexes_hit": indexes, "warnings": warnings}, nil
}
