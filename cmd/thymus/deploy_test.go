//go:build unix

package main

import (
	"bufio"
	"bytes"
	"cmp"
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
	"github.com/thymus-network/thymus/internal/testkit/pgtest"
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

// A composeProject is a Compose file, with a folder for each volume.
type composeProject struct {
	Services map[string]struct {
		Entrypoint, Command, Volumes []string
		Environment                  map[string]string
	}
	t          *testing.T
	root       string
	containers map[string]*container
	// local has pairs of what the file says, and what stands for it here.
	local []string
}

var composeServices = []string{"a", "b", "c"}

func readCompose(t *testing.T, name string, local ...string) *composeProject {
	p := &composeProject{t: t, root: t.TempDir(), containers: map[string]*container{}}
	testkit.OK(yaml.Unmarshal(testkit.Must(os.ReadFile("../../packaging/"+name)), p))
	p.mount(p.root, "setup")
	p.local = append(local, "$$", "$", "/nodes", p.root+"/nodes", instructions("USER")[0], fmt.Sprint(os.Getuid(), ":", os.Getgid()))
	for _, name := range composeServices {
		c := newContainer(t, filepath.Join(p.root, name))
		p.mount(c.root, name)
		p.containers[name] = c
		p.local = append(p.local, "/dns4/"+name+"/tcp/4701", "/dns4/localhost/tcp/"+c.p2p)
	}
	return p
}

func (p *composeProject) mount(into, service string) {
	for _, volume := range p.Services[service].Volumes {
		name, path, _ := strings.Cut(volume, ":")
		testkit.OK(os.MkdirAll(filepath.Join(p.root, "volumes", name), 0o755))
		testkit.OK(os.MkdirAll(filepath.Dir(into+path), 0o755))
		testkit.OK(os.Symlink(filepath.Join(p.root, "volumes", name), into+path))
	}
}

func (p *composeProject) environment(service string) (env []string) {
	for key, value := range p.Services[service].Environment {
		value = regexp.MustCompile(`\$\{.*}`).ReplaceAllString(value, deployedToken)
		env = append(env, key+"="+strings.NewReplacer(p.local...).Replace(value))
	}
	return env
}

func (p *composeProject) runSetup() {
	setup := p.Services["setup"]
	cmd := exec.Command(setup.Entrypoint[0], setup.Entrypoint[1], strings.NewReplacer(p.local...).Replace(setup.Command[0]))
	cmd.Env = append(os.Environ(), p.environment("setup")...)
	if out, err := cmd.CombinedOutput(); err != nil {
		p.t.Fatalf("%v\n%s", err, out)
	}
}

// checkOneNode has one process go, and the others know what it was told.
func checkOneNode(t *testing.T, processes ...*container) {
	first := processes[0]
	first.do("rule", "add", "../../examples/refunds/refund-once.yaml")
	first.kill()
	for _, p := range processes[1:] {
		testkit.Eventually(t, "readiness", func() bool { return p.status("http://127.0.0.1:8080/health", "") == http.StatusOK })
		p.checkAccess()
		testkit.Equal(t, "the identity and the rules", []any{p.ID, len(ask[[]any](p.peer, "rule", "list"))}, []any{first.ID, 1})
	}
}

func TestComposeProcessesAreOneNode(t *testing.T) {
	t.Parallel()
	project := readCompose(t, "compose-replicated.yaml", "postgres:5432/thymus", pgtest.Start(t).Address+"/postgres")
	project.runSetup()
	var processes []*container
	for _, name := range composeServices {
		project.containers[name].run(execForm("CMD"), project.environment(name))
		processes = append(processes, project.containers[name])
	}
	checkOneNode(t, processes...)
}

func TestComposeNodesFindAndTrustEachOther(t *testing.T) {
	t.Parallel()
	project := readCompose(t, "compose.yaml")
	root, names, nodes := project.root, composeServices, project.containers
	// The second time is as after a setup that was cut short.
	project.runSetup()
	testkit.OK(os.Remove(filepath.Join(root, "nodes/a/joined")))
	project.runSetup()

	healthcheck := regexp.MustCompile(`http://[^"]+`).FindString(instructions("HEALTHCHECK")[0])
	for _, name := range names {
		nodes[name].run(execForm("CMD"), project.environment(name))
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

type probe struct {
	Get struct{ Path string } `yaml:"httpGet"`
}

// A manifest is all of a file's documents, read into one.
type manifest struct {
	Data map[string]string
	Spec struct {
		Replicas int
		Template struct {
			Spec struct {
				Init       []struct{ Command []string } `yaml:"initContainers"`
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

func readManifest(name string) (m manifest) {
	for document := range bytes.SplitSeq(testkit.Must(os.ReadFile("../../packaging/"+name)), []byte("\n---\n")) {
		testkit.OK(yaml.Unmarshal(document, &m))
	}
	return m
}

// runPod takes the variables that the cluster would supply, and the folder that stands for the secret with the keys.
func (m manifest) runPod(t *testing.T, supplied map[string]string, keys string) *container {
	c, spec := newContainer(t, t.TempDir()), m.Spec.Template.Spec.Containers[0]
	testkit.OK(os.MkdirAll(c.local("/etc/thymus"), 0o755))
	for name, text := range m.Data {
		testkit.OK(os.WriteFile(c.local("/etc/thymus/"+name), []byte(text), 0o444))
	}
	for _, first := range m.Spec.Template.Spec.Init {
		testkit.OK(os.Symlink(keys, c.local("/etc/thymus-keys")))
		testkit.OK(exec.Command(first.Command[0], first.Command[1], c.local(first.Command[2])).Run())
	}
	var env []string
	for _, v := range spec.Env {
		value := strings.NewReplacer("$(POD_IP)", "127.0.0.1", "4702", freePort()).Replace(v.Value)
		env = append(env, v.Name+"="+cmp.Or(value, supplied[v.Name]))
	}
	c.run(spec.Args, env)
	for _, p := range []probe{spec.Startup, spec.Readiness, spec.Liveness} {
		if p.Get.Path != "" {
			testkit.Equal(t, p.Get.Path, c.status("http://127.0.0.1:8080"+p.Get.Path, ""), http.StatusOK)
		}
	}
	c.checkAccess()
	return c
}

func TestKubernetesPodStartsAndAnswersItsProbes(t *testing.T) {
	t.Parallel()
	c := readManifest("kubernetes.yaml").runPod(t, map[string]string{"THYMUS_AGENT_TOKEN": deployedToken}, "")
	testkit.Equal(t, "the settings", ask[nodecmd.SettingsInEffect](c.peer, "config").File, c.local("/etc/thymus/config.yaml"))
}

func TestKubernetesReplicasAreOneNode(t *testing.T) {
	t.Parallel()
	m, keys := readManifest("kubernetes-replicated.yaml"), t.TempDir()
	testkit.Must(exec.Command("thymus", "key", "files", "--data", keys).Output())
	supplied := map[string]string{"THYMUS_AGENT_TOKEN": deployedToken, "THYMUS_DATABASE": pgtest.Start(t).URL("postgres")}
	var pods []*container
	for range m.Spec.Replicas {
		pods = append(pods, m.runPod(t, supplied, keys))
	}
	checkOneNode(t, pods...)
}
