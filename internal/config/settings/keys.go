package settings

import (
	"strconv"
	"strings"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/harness"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore/snapshot/mirror"
)

// A key is one setting, under all the names by which it can be given.
type key struct {
	name string
	kind kind
	// usual is its default, as it would be written. Without one it is empty or off.
	usual string
	// flag is its name for thymus node, with help, and alias is AgentState's variable for it.
	flag, help, alias string
}

func (k key) variable() string { return variablePrefix + strings.ToUpper(k.name) }

// keys lists every setting, each bound to its field of s.
func (s *Settings) keys() []key {
	snapshots := &s.Snapshots
	return []key{
		{name: "listen", kind: address(&s.Listen, false), usual: "127.0.0.1:8080", flag: "listen", help: "`HOST:PORT` for the HTTP API; port 0 picks a free one"},
		{name: "grpc", kind: address(&s.GRPC, true), usual: "off", flag: "grpc", help: "`HOST:PORT` for the state store's gRPC service"},
		{name: "agent_token", kind: secret(&s.AgentToken)},
		{name: "cap_key_active", kind: secret(&s.Keys.Active), alias: "CAP_KEY_ACTIVE"},
		{name: "cap_key_active_id", kind: text(&s.Keys.ActiveID), usual: "active", alias: "CAP_KEY_ACTIVE_ID"},
		{name: "cap_key_next", kind: secret(&s.Keys.Next), alias: "CAP_KEY_NEXT"},
		{name: "cap_key_next_id", kind: text(&s.Keys.NextID), usual: "next", alias: "CAP_KEY_NEXT_ID"},
		{name: "region", kind: text(&s.Keys.Region), alias: "REGION"},
		{name: "tls_cert", kind: path(&s.TLS.Cert), alias: "TLS_CERT_PATH"},
		{name: "tls_key", kind: path(&s.TLS.Key), alias: "TLS_KEY_PATH"},
		{name: "tls_client_ca", kind: path(&s.TLS.ClientCA), alias: "TLS_CLIENT_CA_PATH"},

		{name: "p2p", kind: list(&s.P2P, listenAddr), flag: "p2p", help: "`MULTIADDR` to listen on for peers; may be repeated (default a free port on loopback)"},
		{name: "peers", kind: list(&s.Peers, peerAddr), flag: "peer", help: "`MULTIADDR` of a peer to stay connected to; may be repeated"},
		{name: "mdns", kind: onOff(func(on bool) { s.MDNS = on }), usual: "false", flag: "mdns", help: "find peers on the local network"},
		{name: "dht", kind: onOff(func(on bool) { s.DHT = on }), usual: "false", flag: "dht", help: "find more peers through those that are known"},
		{name: "relay", kind: onOff(func(on bool) { s.Relay = on }), usual: "false", flag: "relay", help: "carry connections for peers that cannot dial each other"},
		{name: "via", kind: list(&s.Relays, peerAddr), flag: "via", help: "`MULTIADDR` of a relay through which peers can dial this node; may be repeated"},

		{name: "publish_to", kind: list(&s.PublishTo, anyText)},
		{name: "auto_publish", kind: onOff(func(on bool) { s.AutoPublish = on }), usual: "false", flag: "auto-publish", help: "publish a capsule for each local rule's first violation, unasked"},
		{name: "attest", kind: onOff(func(on bool) { s.Attest = on }), usual: "false"},
		{name: "sign_off", kind: list(&s.SignOff, capsule.ParseID)},
		{name: "quorum", kind: number(0, func(n int) { s.Quorum = n }), usual: "0"},
		{name: "daily_enforcements", kind: number(1, func(n int) { s.DailyEnforcements = n }), usual: strconv.Itoa(registry.DefaultDailyEnforcements)},
		{name: "storm_runs", kind: number(2, func(n int) { s.StormRuns = n }), usual: strconv.Itoa(registry.DefaultStormRuns)},
		{name: "stranger_disk_mib", kind: number(1, func(n int) { s.StrangerBytes = int64(n) << 20 }), usual: strconv.Itoa(registry.DefaultStrangerBytes >> 20)},
		{name: "stranger_rules", kind: number(1, func(n int) { s.StrangerRules = n }), usual: strconv.Itoa(registry.DefaultStrangerRules)},

		{name: "min_events", kind: number(1, func(n int) { s.MinEvents = n }), usual: strconv.Itoa(harness.DefaultMinEvents)},
		{name: "retest_budget", kind: duration(&s.RetestBudget), usual: "1m"},
		{name: "local_tests", kind: text(&s.LocalTests)},

		{name: "author", kind: text(&s.Author)},
		{name: "snapshot_every", kind: period(&snapshots.Every), usual: "1h"},
		{name: "snapshot_on_violation", kind: onOff(func(on bool) { snapshots.IgnoreViolations = !on }), usual: "true"},
		{name: "snapshot_env", kind: list(&snapshots.Environment, anyText)},
		{name: "mirrors", kind: list(&snapshots.Mirrors, mirror.Open)},
		{name: "push_every", kind: period(&snapshots.PushEvery), usual: "1m"},
		{name: "scrub_every", kind: period(&snapshots.ScrubEvery), usual: "1d"},
		{name: "scrub_mib", kind: number(1, func(n int) { snapshots.ScrubMiB = n }), usual: "8"},
	}
}
