package settings

import (
	"strings"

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
		{name: "listen", kind: address(&s.Listen, false), usual: "127.0.0.1:8080",
			flag: "listen", help: "`HOST:PORT` for the HTTP API; port 0 picks a free one"},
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

		{name: "p2p", kind: list(&s.P2P, listenAddr),
			flag: "p2p", help: "`MULTIADDR` to listen on for peers; may be repeated (default a free port on loopback)"},
		{name: "peers", kind: list(&s.Peers, peerAddr), flag: "peer", help: "`MULTIADDR` of a peer to stay connected to; may be repeated"},
		{name: "mdns", kind: onOff(&s.MDNS), usual: "false", flag: "mdns", help: "find peers on the local network"},
		{name: "dht", kind: onOff(&s.DHT), usual: "false", flag: "dht", help: "find more peers through those that are known"},
		{name: "relay", kind: onOff(&s.Relay), usual: "false",
			flag: "relay", help: "carry connections for peers that cannot dial each other"},
		{name: "via", kind: list(&s.Relays, peerAddr),
			flag: "via", help: "`MULTIADDR` of a relay through which peers can dial this node; may be repeated"},

		{name: "publish_to", kind: list(&s.PublishTo, anyText)},
		{name: "auto_publish", kind: onOff(&s.AutoPublish), usual: "false",
			flag: "auto-publish", help: "publish a capsule for each local rule's first violation, unasked"},
		{name: "attest", kind: onOff(&s.Attest), usual: "false"},
		{name: "sign_off", kind: list(&s.SignOff, publisherID)},
		{name: "quorum", kind: number(&s.Quorum, 0), usual: "0"},
		{name: "daily_enforcements", kind: number(&s.DailyEnforcements, 1), usual: "10"},
		{name: "storm_runs", kind: number(&s.StormRuns, 2), usual: "20"},
		{name: "stranger_disk_mib", kind: number(&s.StrangerMiB, 1), usual: "256"},
		{name: "stranger_rules", kind: number(&s.StrangerRules, 1), usual: "256"},

		{name: "min_events", kind: number(&s.MinEvents, 1), usual: "10"},
		{name: "retest_budget", kind: duration(&s.RetestBudget), usual: "1m"},
		{name: "local_tests", kind: text(&s.LocalTests)},

		{name: "author", kind: text(&s.Author)},
		{name: "snapshot_every", kind: period(&snapshots.Every), usual: "1h"},
		{name: "snapshot_on_violation", kind: boolean(&snapshots.IgnoreViolations, false), usual: "true"},
		{name: "snapshot_env", kind: list(&snapshots.Environment, anyText)},
		{name: "mirrors", kind: list(&snapshots.Mirrors, mirror.Open)},
		{name: "push_every", kind: period(&snapshots.PushEvery), usual: "1m"},
		{name: "scrub_every", kind: period(&snapshots.ScrubEvery), usual: "1d"},
		{name: "scrub_mib", kind: number(&snapshots.ScrubMiB, 1), usual: "8"},
	}
}
