//go:build unix

package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/thymus-network/thymus/cmd/thymus/internal/nodecmd"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/testkit"
)

// These tests run what the deployment files say as plain processes. A folder stands
// for each container's root, and a port on loopback for each of its ports.

const deployedToken = "for-the-agents"

type container struct {
	*peer
	root      string
	http, p2p string // ports
}

func newContainer(t *testing.T, root string) *container {
	return &container{peer: &peer{t: t}, root: root, http: freePort(), p2p: freePort()}
}

func (c *container) local(text string) string {
	return strings.NewReplacer(
		"0.0.0.0:8080", "127.0.0.1:"+c.http, "127.0.0.1:8080", "127.0.0.1:"+c.http, "/0.0.0.0/tcp/4701", "/127.0.0.1/tcp/"+c.p2p,
		"/var/lib/thymus", c.root+"/var/lib/thymus", "/etc/thymus", c.root+"/etc/thymus").Replace(text)
}

// instructions returns what follows a word on each line of the Dockerfile that starts with it.
func instructions(word string) (all []string) {
	dockerfile := string(testkit.Must(os.ReadFile("../../Dockerfile")))
	for _, m := range regexp.MustCompile(`(?m)^`+word+` (.*)$`).FindAllStringSubmatch(dockerfile, -1) {
		all = append(all, m[1])
	}
	return all
}

func execForm(word string) (argv []string) {
	testkit.OK(json.Unmarshal([]byte(instructions(word)[0]), &argv))
	return argv
}

// run starts the image's entry point, with the image's environment and some more.
func (c *container) run(args, env []string) {
	argv := slices.Concat(execForm("ENTRYPOINT"), args, []string{"--json"})
	c.process = exec.Command(argv[0], argv[1:]...)
	for _, pair := range slices.Concat(instructions("ENV"), env) {
		c.process.Env = append(c.process.Env, c.local(pair))
		if dir, ok := strings.CutPrefix(pair, "THYMUS_DATA="); ok {
			c.dir = c.local(dir)
		}
	}
	c.process.Stderr = c.t.Output()
	announced := bufio.NewReader(testkit.Must(c.process.StdoutPipe()))
	testkit.OK(c.process.Start())
	c.t.Cleanup(c.kill)
	testkit.OK(json.Unmarshal(testkit.Must(announced.ReadBytes('\n')), &c.Identity))
}

// status asks as another container would, by a name that is not loopback's.
func (c *container) status(url, token string) int {
	req := testkit.Must(http.NewRequest(http.MethodGet, c.local(url), nil))
	req.Host = "thymus:8080"
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	resp, err := http.DefaultClient.Do(req)
	testkit.OK(err)
	defer resp.Body.Close()
	return resp.StatusCode
}

func (c *container) checkAccess() {
	const route = "http://127.0.0.1:8080/v1/default/objects/none"
	testkit.Equal(c.t, "without and with the token", []int{c.status(route, ""), c.status(route, deployedToken)}, "[401 404]")
}

func TestComposeNodesFindAndTrustEachOther(t *testing.T) {
	t.Parallel()
	var file struct {
		Services map[string]struct {
			Entrypoint, Command, Volumes []string
			Environment                  map[string]string
		}
	}
	testkit.OK(yaml.Unmarshal(testkit.Must(os.ReadFile("../../packaging/compose.yaml")), &file))
	root, setup := t.TempDir(), file.Services["setup"]
	mount := func(into string, volumes []string) {
		for _, volume := range volumes {
			name, path, _ := strings.Cut(volume, ":")
			testkit.OK(os.MkdirAll(filepath.Join(root, "volumes", name), 0o755))
			testkit.OK(os.MkdirAll(filepath.Dir(into+path), 0o755))
			testkit.OK(os.Symlink(filepath.Join(root, "volumes", name), into+path))
		}
	}
	mount(root, setup.Volumes)
	names, nodes := []string{"a", "b", "c"}, map[string]*container{}
	local := []string{"$$", "$", "/nodes", root + "/nodes", instructions("USER")[0], fmt.Sprint(os.Getuid(), ":", os.Getgid())}
	for _, name := range names {
		nodes[name] = newContainer(t, filepath.Join(root, name))
		mount(nodes[name].root, file.Services[name].Volumes)
		local = append(local, "/dns4/"+name+"/tcp/4701", "/dns4/localhost/tcp/"+nodes[name].p2p)
	}
	runSetup := func() {
		script := strings.NewReplacer(local...).Replace(setup.Command[0])
		if out, err := exec.Command(setup.Entrypoint[0], setup.Entrypoint[1], script).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}
	// The second time is as after a setup that was cut short.
	runSetup()
	testkit.OK(os.Remove(filepath.Join(root, "nodes/a/joined")))
	runSetup()

	healthcheck := regexp.MustCompile(`http://[^"]+`).FindString(instructions("HEALTHCHECK")[0])
	for _, name := range names {
		var env []string
		for key, value := range file.Services[name].Environment {
			env = append(env, key+"="+regexp.MustCompile(`\$\{THYMUS_AGENT_TOKEN.*}`).ReplaceAllString(value, deployedToken))
		}
		nodes[name].run(execForm("CMD"), env)
		testkit.Equal(t, "health", nodes[name].status(healthcheck, ""), http.StatusOK)
		nodes[name].checkAccess()
	}
	for _, n := range nodes {
		n.awaitPeers(2)
		testkit.Equal(t, "trusted", len(ask[[]any](n.peer, "trust", "list")), 2)
		n.do("import", "../../examples/refunds/b-history.jsonl")
	}
	capsule, traces := filepath.Join(root, "refund.capsule"), testkit.Must(filepath.Glob("../../examples/refunds/a-*.jsonl"))
	nodes["c"].do(
		append(
			[]string{"capsule", "build", "--out", capsule, "--rules", "../../examples/refunds/refund-once.yaml", "--trace"},
			traces...)...)
	cid := ask[struct{ CID string }](nodes["c"].peer, "publish", capsule).CID
	for _, name := range names[:2] {
		testkit.Equal(t, name, nodes[name].retested(cid).Status, "enforced")
	}
	for _, network := range ask[[]control.Membership](nodes["a"].peer, "network", "list") {
		testkit.Equal(t, "it went to "+network.Name, network.Documents > 0, network.Name == "fleet")
	}
}

func TestKubernetesPodStartsAndAnswersItsProbes(t *testing.T) {
	t.Parallel()
	type probe struct {
		Get struct{ Path string } `yaml:"httpGet"`
	}
	var manifest struct {
		Data map[string]string
		Spec struct {
			Template struct {
				Spec struct {
					Containers []struct {
						Args      []string
						Env       []struct{ Name, Value string }
						Startup   probe `yaml:"startupProbe"`
						Readiness probe `yaml:"readinessProbe"`
						Liveness  probe `yaml:"livenessProbe"`
					}
				}
			}
		}
	}
	for document := range bytes.SplitSeq(testkit.Must(os.ReadFile("../../packaging/kubernetes.yaml")), []byte("\n---\n")) {
		testkit.OK(yaml.Unmarshal(document, &manifest))
	}
	c, spec := newContainer(t, t.TempDir()), manifest.Spec.Template.Spec.Containers[0]
	testkit.OK(os.MkdirAll(c.local("/etc/thymus"), 0o755))
	for name, text := range manifest.Data {
		testkit.OK(os.WriteFile(c.local("/etc/thymus/"+name), []byte(text), 0o444))
	}
	var env []string
	for _, v := range spec.Env {
		if v.Value == "" { // it comes from the secret
			v.Value = deployedToken
		}
		env = append(env, v.Name+"="+v.Value)
	}
	c.run(spec.Args, env)
	for _, p := range []probe{spec.Startup, spec.Readiness, spec.Liveness} {
		testkit.Equal(t, p.Get.Path, c.status("http://127.0.0.1:8080"+p.Get.Path, ""), http.StatusOK)
	}
	c.checkAccess()
	testkit.Equal(t, "the settings", ask[nodecmd.SettingsInEffect](c.peer, "config").File, c.local("/etc/thymus/config.yaml"))
}
