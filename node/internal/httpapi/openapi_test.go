package httpapi

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/node/internal/console"
)

func TestOpenAPIDescribesExactlyTheRoutes(t *testing.T) {
	served := map[string]bool{}
	for _, pattern := range slices.AppendSeq(control.Routes(), maps.Keys(serve(t).handlers())) {
		served[strings.NewReplacer("...}", "}", "{$}", "").Replace(pattern)] = true
	}
	delete(served, control.Prefix)
	delete(served, console.Prefix) // for its own script alone

	text := testkit.Must(os.ReadFile("../../../docs/openapi.yaml"))
	var spec struct {
		Paths      map[string]map[string]any
		Components map[string]map[string]any
	}
	testkit.OK(yaml.Unmarshal(text, &spec))
	for path, item := range spec.Paths {
		delete(item, "parameters")
		for method, operation := range item {
			route := strings.ToUpper(method) + " " + path
			if !served[route] {
				t.Errorf("%s is described, but not served", route)
			}
			if _, ok := jsonv.Get(operation, "responses"); !ok {
				t.Errorf("%s has no responses", route)
			}
			delete(served, route)
		}
	}
	for route := range served {
		t.Errorf("%s is served, but not described in docs/openapi.yaml", route)
	}
	for _, ref := range regexp.MustCompile(`#/components/(\w+)/([\w-]+)`).FindAllStringSubmatch(string(text), -1) {
		if spec.Components[ref[1]][ref[2]] == nil {
			t.Errorf("%s is not defined", ref[0])
		}
	}
}
