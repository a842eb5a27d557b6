package main

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/internal/testkit/sharedtest"
)

func TestADefaultNodeServesOnlyItsOwner(t *testing.T) {
	t.Parallel()
	another := []string{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"}
	sharedtest.Programs(t, "curl", "setpriv")
	sharedtest.Able(t, append(another, "true")...)
	p := &peer{t: t, dir: t.TempDir(), flags: []string{"--grpc", "127.0.0.1:0"}}
	p.start()
	testkit.Must(postEvent(p.API, map[string]any{"op": "message", "role": "user", "text": "my plans"}))

	curl := func(as []string, args ...string) string {
		argv := slices.Concat(as, []string{"curl", "--disable", "--noproxy", "*", "--silent", "--include"}, args)
		return string(testkit.Must(exec.Command(argv[0], argv[1:]...).Output()))
	}
	grpc := []string{
		"--http2-prior-knowledge",
		"-H",
		"content-type: application/grpc",
		"-d",
		"",
		"http://" + p.GRPC + "/agentstate.v1.AgentState/Query",
	}
	for _, request := range [][]string{
		{p.API + "/v1/default/gate/1"},
		{p.API + "/admin/dump"},
		{"-d", `{"rules":[]}`, p.API + "/admin/namespaces/default/invariants"},
		grpc,
	} {
		const refusal = "serves only the user who runs it"
		testkit.Equal(t, fmt.Sprint(request, " refuses another user"), strings.Contains(curl(another, request...), refusal), true)
		testkit.Equal(t, fmt.Sprint(request, " refuses the owner"), strings.Contains(curl(nil, request...), refusal), false)
	}

	token := "Authorization: Bearer " + testkit.Must(datadir.Dir(p.dir).OperatorToken())
	testkit.Equal(
		t,
		"with the operator's token",
		strings.Contains(curl(another, "-H", token, p.API+"/v1/default/gate/1"), "my plans"),
		true,
	)
	testkit.Equal(t, "health", strings.HasSuffix(curl(another, p.API+"/health"), "ok"), true)
}
