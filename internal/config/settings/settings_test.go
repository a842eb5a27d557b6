package settings

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/testkit"
)

const peer = "/ip4/127.0.0.1/tcp/1/p2p/12D3KooWD3eckifWpRn9wQpMG9R9hX3sD158z7EqHWmweQAJU5SA"

func load(dir datadir.Dir, text string, args ...string) (*Settings, error) {
	testkit.OK(os.WriteFile(dir.Path(FileName), []byte(text), 0o600))
	flags := pflag.NewFlagSet("node", pflag.ContinueOnError)
	AddFlags(flags)
	testkit.OK(flags.Parse(args))
	return Load(string(dir), flags)
}

func TestEachSourceOverridesTheOneBefore(t *testing.T) {
	dir := datadir.Dir(t.TempDir())
	t.Setenv("THYMUS_GRPC", "env:2")
	t.Setenv("THYMUS_LISTEN", "env:1")
	t.Setenv("THYMUS_QUORUM", "")
	t.Setenv("THYMUS_PUBLISH_TO", "a, b,")
	t.Setenv("THYMUS_PEERS", "[]")
	t.Setenv("REGION", "theirs")
	t.Setenv("THYMUS_REGION", "ours")
	t.Setenv("CAP_KEY_NEXT", "as it is\n")
	s := testkit.Must(load(dir, "listen: file:1\ngrpc: file:2\nquorum: 3\nmdns: yes\ntls_cert: c.pem\nmin_events:\npeers: "+peer,
		"--listen", "flag:1", "--mdns=false"))
	testkit.Equal(t, "values", []any{s.Listen, s.GRPC, s.Quorum, s.MDNS, s.MinEvents, s.PublishTo, s.Peers, s.Keys.Region},
		"[flag:1 env:2 3 false 10 [a b] [] ours]")
	testkit.Equal(t, "AgentState's key", s.Keys.Next, "as it is\n")
	testkit.Equal(t, "a path", s.TLS.Cert, dir.Path("c.pem"))
	for name, want := range map[string]string{
		"listen": "flag --listen", "grpc": "environment $THYMUS_GRPC", "cap_key_next": "environment $CAP_KEY_NEXT",
		"quorum": "file " + dir.Path(FileName) + ":3", "min_events": "default ",
	} {
		e := s.Report.entry(name)
		testkit.Equal(t, name, fmt.Sprint(e.Source, " ", e.From), want)
	}
}

// It also shows that no two keys are bound to one field, and that no secret is reported.
func TestEveryKeyIsSetAlikeByTheFileAndTheEnvironment(t *testing.T) {
	dir := datadir.Dir(t.TempDir())
	values := func(s *Settings) string {
		bare := *s
		bare.Report = Report{}
		return fmt.Sprintf("%+v", bare)
	}
	seen := map[string]bool{values(testkit.Must(load(dir, ""))): true}
	for _, k := range new(Settings).keys() {
		t.Run(k.name, func(t *testing.T) {
			for _, text := range []string{
				string(dir), "7", "7h", "h:7", "true", "false", peer, "https://thymus.example.com", "postgres://db/thymus",
				"did:key:z6MkhaXgBZDvotDkL5257faiztiGiC2QtKLGpbnnEGta2doK",
			} {
				byFile, err := load(dir, fmt.Sprintf("%s: %q", k.name, text))
				if err != nil || text == k.usual {
					continue
				}
				if seen[values(byFile)] {
					t.Errorf("%q sets nothing of its own", text)
				}
				seen[values(byFile)] = true
				isSecret := regexp.MustCompile(`_token$|_key_(active|next)$`).MatchString(k.name)
				testkit.Equal(t, "masked", byFile.Report.entry(k.name).Value == masked, isSecret)
				t.Setenv(k.variable(), text)
				testkit.Equal(t, "by the environment", values(testkit.Must(load(dir, ""))), values(byFile))
				return
			}
			t.Error("it takes none of the values")
		})
	}
}

func TestErrorsSayWhereAndWhat(t *testing.T) {
	dir := datadir.Dir(t.TempDir())
	for text, want := range map[string]string{
		"quorum: 1\nlissen: x":    `config.yaml:2: "lissen" is not a setting; did you mean listen?`,
		"peer: x":                 "did you mean peers?",
		"tls: {cert: x}":          "did you mean tls_cert or tls_key or tls_client_ca?",
		"TLS_CERT_PATH: x":        "did you mean tls_cert?",
		"colour: red":             "the settings are listen, grpc,",
		"data: /srv":              "--data",
		"mdns: true\nMDNS: false": "config.yaml:2: mdns is set twice",
		"storm_runs: 1":           `config.yaml:1: storm_runs: must be a whole number from 2 to 2147483647, not "1"`,
		"listen: 8080":            "listen: must be HOST:PORT",
		"grpc: localhost:65536":   "from 0 to 65535",
		"dht: maybe":              "dht: must be true or false",
		"push_every: 60":          "push_every: must be off, or a duration of a second or more",
		"retest_budget: 0s":       "more than zero",
		"p2p: localhost:4701":     "p2p: must be a multiaddr",
		"via: [relay]":            `via: peer "relay" is not an address`,
		"agent_token: [a]":        "agent_token: must be one plain value",
		"peers: [{a: b}]":         "a list of plain values",
		"- listen":                "key: value",
	} {
		_, err := load(dir, text)
		testkit.WantError(t, err, want)
	}
	_, err := load(dir, "listen: nowhere", "--listen", "127.0.0.1:0")
	testkit.WantError(t, err, "config.yaml:1: listen")
	_, err = load(dir, "", "--peer", "x")
	testkit.WantError(t, err, "--peer: peers: ")

	t.Setenv("THYMUS_ATTEST", "on")
	_, err = load(dir, "sign_off: did:key:z6MkhaXgBZDvotDkL5257faiztiGiC2QtKLGpbnnEGta2doK")
	testkit.WantError(t, err, "$THYMUS_ATTEST: attest", "config.yaml:1")
	t.Setenv("THYMUS_MIN_EVENTS", "0")
	_, err = load(dir, "")
	testkit.WantError(t, err, "$THYMUS_MIN_EVENTS: min_events: must be a whole number from 1")
}

func TestOnlyTheDirectorysOwnFileMayBeMissing(t *testing.T) {
	dir := datadir.Dir(t.TempDir())
	testkit.Equal(t, "the file", testkit.Must(Load(string(dir), nil)).Report.File, "")
	if os.Symlink("gone.yaml", dir.Path(FileName)) == nil {
		_, err := Load(string(dir), nil)
		testkit.WantError(t, err, FileName)
	}
	t.Setenv(FileVariable, dir.Path("other.yaml"))
	_, err := Load(string(dir), nil)
	testkit.WantError(t, err, "other.yaml", "--config")
}

func TestOnlyNearVariablesSeemMisspelt(t *testing.T) {
	for name := range strings.FieldsSeq("QUORUM PEER MIN_EVENT URL DATA CONFIG CID RULES CAPSULE PORT SERVICE_HOST GRPC_PORT S3_PUSH_KEY") {
		t.Setenv(variablePrefix+name, "1")
	}
	testkit.Equal(t, "misspelt", Misspelt(), "map[THYMUS_MIN_EVENT:THYMUS_MIN_EVENTS THYMUS_PEER:THYMUS_PEERS]")
}

func TestAnAliasStandsForItsValue(t *testing.T) {
	s := testkit.Must(load(datadir.Dir(t.TempDir()),
		"min_events: &9 3\nquorum: *9\nscrub_every: &t 1h\nretest_budget: *t\npublish_to: &p [a]\nsnapshot_env: *p"))
	testkit.Equal(t, "settings", []any{s.Quorum, s.RetestBudget, s.Snapshots.Environment}, "[3 1h0m0s [a]]")
}

func TestTheManualsTableIsTheKeys(t *testing.T) {
	page := string(testkit.Must(os.ReadFile("../../../docs/node.md")))
	_, table, _ := strings.Cut(page, "\n| key |")
	table, _, _ = strings.Cut(table, "\n\n")
	var got, want []string
	for _, row := range regexp.MustCompile("(?m)^\\| `(.+?)` \\| (?:`(.+?)` )?\\| (?:`(.+?)`)?").FindAllStringSubmatch(table, -1) {
		got = append(got, fmt.Sprintln(row[1:]))
	}
	for _, k := range new(Settings).keys() {
		other := k.alias
		if k.flag != "" {
			other = "--" + k.flag
		}
		want = append(want, fmt.Sprintln([]string{k.name, other, k.usual}))
	}
	testkit.Equal(t, "the table", got, want)
}

func FuzzFile(f *testing.F) {
	f.Add("\ufeffListen: 127.0.0.1:0\r\nmdns: true\npublish_to: [a, b]\n" +
		"min-events: &n 3\nquorum: *n\n---\nretest_budget: 1d2h\nsign_off: []")
	f.Add(`{"stranger_disk_mib": 2147483647, "snapshot_every": "off", "snapshot_env": "A*", ` +
		`"local_tests": "x", "snapshot_on_violation": false}`)
	dir := datadir.Dir(f.TempDir())
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(strings.ToLower(text), "mirror") {
			t.Skip("it could name any folder or bucket")
		}
		s, err := load(dir, text)
		if err != nil {
			testkit.WantError(t, err, FileName)
		} else if min(s.MinEvents, s.StormRuns, s.StrangerRules) < 1 || s.Quorum < 0 || s.StrangerMiB < 1 || s.RetestBudget < 1 ||
			s.Attest && len(s.SignOff) > 0 {
			t.Errorf("accepted %s", testkit.Must(json.Marshal(s.Report)))
		}
	})
}
