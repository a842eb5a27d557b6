package bundle_test

import (
	"os"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/internal/testkit/sharedtest"
	"github.com/thymus-network/thymus/statecore/bundle"
)

func sample(t *testing.T, name string) []byte {
	return testkit.Must(os.ReadFile(sharedtest.Path(t, "bundles", name)))
}

func get(v any, path ...any) any {
	v, _ = jsonv.Get(v, path...)
	return v
}

// differing lists the paths of the outermost values that one has and the other has not.
func differing(path jsonv.Path, got, want any) (paths []string) {
	switch g := got.(type) {
	case map[string]any:
		if w, ok := want.(map[string]any); ok && jsonv.Equal(anys(jsonv.Keys(g)), anys(jsonv.Keys(w))) {
			for _, key := range jsonv.Keys(g) {
				paths = append(paths, differing(path.With(key), g[key], w[key])...)
			}
			return paths
		}
	case []any:
		if w, ok := want.([]any); ok && len(w) == len(g) {
			for i := range g {
				paths = append(paths, differing(path.With(i), g[i], w[i])...)
			}
			return paths
		}
	}
	if jsonv.Equal(got, want) {
		return nil
	}
	return []string{path.String()}
}

func anys(keys []string) any { return testkit.Must(jsonv.From(keys)) }

// Every answer is the original's, but at the paths listed here.
func TestTheOriginalsAnswers(t *testing.T) {
	// The original reads active_task's whole record as text, and so warns of every sample.
	falseWarning := "consistency.warnings durableSuite.consistency.warnings"
	// It also plans from a rebuilt bundle, whose summary it has just made right, and never compares the layers.
	blocked := func(steps string) string {
		return strings.ReplaceAll(" @[0].reason @[0].status @[2].status @[3].status @[4].status", "@", steps)
	}
	scenario := func(i string) string {
		return " durableSuite.scenarios[" + i + "].readyToRestore" + blocked("durableSuite.scenarios["+i+"].steps")
	}
	tampered := falseWarning + scenario("0") + scenario("1") + scenario("2") +
		" incident.integrity.errors incident.integrity.valid incident.recommendations integrity.errors" +
		" plan.integrity.errors plan.integrity.valid plan.readyToRestore" + blocked("plan.steps")

	for name, deliberate := range map[string]string{"completed": falseWarning, "failed": falseWarning, "tampered-summary": tampered} {
		want := testkit.Must(jsonv.Decode(sample(t, name+".expected.json")))
		input := func(key string) string { return get(want, "inputs", key).(string) }
		b, left := testkit.Must(bundle.Parse(sample(t, input("bundle")))), testkit.Must(bundle.Parse(sample(t, input("diffLeft"))))
		got := testkit.Must(jsonv.From(map[string]any{
			"inputs": get(want, "inputs"), "validate": b.Validate(), "summarize": b.Summary(),
			"integrity": b.Integrity(), "consistency": b.Consistency(), "diff": bundle.Diff(left, b), "incident": b.Incident(),
			"plan": b.Plan(input("sourceEnvironment"), input("targetEnvironment")), "durableSuite": b.Suite(input("sourceEnvironment")),
		}))
		got = jsonv.Delete(jsonv.Delete(got, jsonv.Path{"diff", "changes"}), jsonv.Path{"diff", "changeCount"})
		testkit.Equal(t, name, strings.Join(differing(nil, got, want), " "), deliberate)
		testkit.Equal(t, name+"'s warnings", b.Consistency().Warnings, "[]")
		errs := get(want, "integrity", "errors").([]any)
		if name == "tampered-summary" {
			errs = append(errs, "summary.memoryLayers does not match memory layers.")
		}
		testkit.Equal(t, name+"'s integrity, in the incident", b.Incident().Integrity.Errors, errs)
	}
}

func TestTheOriginalsRunsImport(t *testing.T) {
	for name, want := range map[string]string{
		"completed": `run-count ok: system, user, count_rows {"target":"orders"} → {"rows":12}, assistant`,
		"failed":    `run-migrate failed: system, user, migrate_table {"target":"orders"} → lock timeout after 30s`,
	} {
		testkit.Equal(t, name, outline(testkit.Must(bundle.Parse(sample(t, name+".bundle.json")))), want)
	}
}
