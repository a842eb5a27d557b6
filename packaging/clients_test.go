//go:build unix

package packaging_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/internal/base/version"
	"github.com/thymus-network/thymus/internal/testkit/sharedtest"
)

// Each package is installed with no framework beside it, and guards a call with no node to ask.
const useClients = `
packaging=$PWD
cd "$WORK"
"$packaging/clients" dist

"$PYTHON" -m venv venv
venv/bin/pip install --quiet --no-index --disable-pip-version-check "dist/thymus_client-$VERSION-py3-none-any.whl"
ls venv/lib/*/site-packages/thymus/{py.typed,langchain.py} >/dev/null
venv/bin/python -I -c '
import os, thymus
print(thymus.Client(when_down="allow").guard(lambda: "python", name="t")(), flush=True)
os._exit(0)' 2>/dev/null

echo '{"type":"module"}' >package.json
npm install --silent --offline --no-audit --no-fund "./dist/thymus-network-client-$VERSION.tgz"
ls node_modules
ls node_modules/@thymus-network/client/dist/{index,frameworks/ai-sdk}.d.ts >/dev/null
node --no-warnings --input-type=module -e '
import { Client } from "@thymus-network/client";
import "@thymus-network/client/ai-sdk";
console.log(await new Client({ whenDown: "allow" }).guard("t", () => "node")());
process.exit();'
`

func TestClientsInstallOutsideTheCheckout(t *testing.T) {
	t.Parallel()
	sharedtest.Programs(t, "npm", "node")
	sharedtest.Env(t, "THYMUS_TYPESCRIPT_BUILT")
	down := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
	defer down.Close()
	cmd := exec.Command("bash", "-ec", useClients)
	python := sharedtest.Env(t, "THYMUS_PYTHON_LANGCHAIN") // it has setuptools
	cmd.Env = append(os.Environ(), "WORK="+t.TempDir(), "VERSION="+version.Number, "PYTHON="+python, "THYMUS_URL="+down.URL)
	if out, err := cmd.CombinedOutput(); err != nil || !strings.HasSuffix(string(out), "python\n@thymus-network\nnode\n") {
		t.Fatalf("%v\n%s", err, out)
	}
}

func TestWorkflowsPassActionlint(t *testing.T) {
	sharedtest.Programs(t, "actionlint")
	workflows := []string{"../.github/workflows/release.yml", "../examples/team-rules/.github/workflows/feed.yml"}
	if out, err := exec.Command("actionlint", workflows...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}
