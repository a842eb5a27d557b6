package settings

import (
	"errors"
	"fmt"
	"math"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/multiformats/go-multiaddr"

	"github.com/thymus-network/thymus/internal/base/didkey"
	"github.com/thymus-network/thymus/internal/base/timetext"
	"github.com/thymus-network/thymus/internal/config/peeraddr"
	"github.com/thymus-network/thymus/statecore/snapshot"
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
		{name: "public_url", kind: webAddress(&s.PublicURL)},
		{name: "agent_token", kind: secret(&s.AgentToken)},
		{name: "cap_key_active", kind: secret(&s.Keys.Active), alias: "CAP_KEY_ACTIVE"},
		{name: "cap_key_active_id", kind: text(&s.Keys.ActiveID), usual: "active", alias: "CAP_KEY_ACTIVE_ID"},
		{name: "cap_key_next", kind: secret(&s.Keys.Next), alias: "CAP_KEY_NEXT"},
		{name: "cap_key_next_id", kind: text(&s.Keys.NextID), usual: "next", alias: "CAP_KEY_NEXT_ID"},
		{name: "region", kind: text(&s.Keys.Region), alias: "REGION"},
		{name: "tls_cert", kind: path(&s.TLS.Cert), alias: "TLS_CERT_PATH"},
		{name: "tls_key", kind: path(&s.TLS.Key), alias: "TLS_KEY_PATH"},
		{name: "tls_client_ca", kind: path(&s.TLS.ClientCA), alias: "TLS_CLIENT_CA_PATH"},

		{name: "database", kind: database(&s.Database)},
		{name: "process_address", kind: address(&s.ProcessAddress, true)},

		{name: "p2p", kind: list(&s.P2P, listenAddr),
			flag: "p2p", help: "`MULTIADDR` to listen on for peers; may be repeated (default a free port on loopback)"},
		{name: "peers", kind: list(&s.Peers, peerAddr), flag: "peer", help: "`MULTIADDR` of a peer to stay connected to; may be repeated"},
		{name: "mdns", kind: onOff(&s.MDNS), usual: "false", flag: "mdns", help: "find peers on the local network"},
		{name: "dht", kind: onOff(&s.DHT), usual: "false", flag: "dht", help: "find more peers through those that are known"},
		{name: "relay", kind: onOff(&s.Relay), usual: "false",
			flag: "relay", help: "carry connections for peers that cannot dial each other"},
		{name: "via", kind: list(&s.Relays, peerAddr),
			flag: "via", help: "`MULTIADDR` of a relay through which peers can dial this node; may be repeated"},

		{name: "feed_every", kind: period(&s.FeedEvery), usual: "15m"},
		{name: "quiet_after", kind: period(&s.QuietAfter), usual: "1d"},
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

// A kind checks a value's text and stores what it means. All sources share it, so they take the same values.
type kind struct {
	// set returns the value as it is shown. It gets exactly one text, unless isList.
	set                      func(texts []string) (shown any, _ error)
	isList, isSwitch, isPath bool
}

func single(set func(string) (any, error)) kind {
	return kind{set: func(texts []string) (any, error) { return set(texts[0]) }}
}

func mustBe(legal, got string) error { return fmt.Errorf("must be %s, not %.60q", legal, got) }

func isOff(word string) bool {
	return slices.Contains([]string{"off", "never", "none", "false"}, strings.ToLower(word))
}

func text(target *string) kind {
	return single(func(given string) (any, error) {
		*target = given
		return given, nil
	})
}

func path(target *string) kind {
	k := text(target)
	k.isPath = true
	return k
}

const masked = "********"

func secret(target *string) kind {
	return single(func(given string) (any, error) {
		*target = given
		if given == "" {
			return "", nil
		}
		return masked, nil
	})
}

func onOff(target *bool) kind { return boolean(target, true) }

// boolean stores whenOn for a switch that is on, and the opposite for one that is off.
func boolean(target *bool, whenOn bool) kind {
	k := single(func(given string) (any, error) {
		word := strings.ToLower(given)
		on := slices.Contains([]string{"true", "t", "yes", "y", "on", "1"}, word)
		if !on && !slices.Contains([]string{"false", "f", "no", "n", "off", "0"}, word) {
			return nil, mustBe("true or false", given)
		}
		*target = on == whenOn
		return on, nil
	})
	k.isSwitch = true
	return k
}

func number(target *int, least int) kind {
	return single(func(given string) (any, error) {
		n, err := strconv.ParseInt(given, 10, 32)
		if least == 0 && isOff(given) {
			n, err = 0, nil
		}
		if err != nil || int(n) < least {
			return nil, mustBe(fmt.Sprintf("a whole number from %d to %d", least, math.MaxInt32), given)
		}
		*target = int(n)
		return n, nil
	})
}

func duration(target *time.Duration) kind {
	return single(func(given string) (_ any, err error) {
		if *target, err = timetext.Duration(strings.ToLower(given)); err != nil || *target <= 0 {
			return nil, mustBe("a duration of more than zero, such as 90s or 5m", given)
		}
		return strings.ToLower(given), nil
	})
}

func period(target *time.Duration) kind {
	return single(func(given string) (_ any, err error) {
		if isOff(given) {
			*target = snapshot.Never
			return "off", nil
		}
		if *target, err = timetext.Duration(strings.ToLower(given)); err != nil || *target < time.Second {
			return nil, mustBe("off, or a duration of a second or more, such as 15m or 1d", given)
		}
		return strings.ToLower(given), nil
	})
}

func address(target *string, mayBeOff bool) kind {
	return single(func(given string) (any, error) {
		if mayBeOff && (given == "" || isOff(given)) {
			*target = ""
			return "off", nil
		}
		_, port, _ := net.SplitHostPort(given) // a fault leaves no port
		if _, err := strconv.ParseUint(port, 10, 16); err != nil {
			return nil, mustBe("HOST:PORT with a port from 0 to 65535, such as 127.0.0.1:8080", given)
		}
		*target = given
		return given, nil
	})
}

func webAddress(target *string) kind {
	return single(func(given string) (any, error) {
		u, err := url.Parse(given)
		sound := err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https") && u.User == nil && u.RawQuery+u.Fragment == ""
		if given != "" && !sound {
			return nil, mustBe("a URL such as https://thymus.example.com", given)
		}
		*target = given
		return given, nil
	})
}

// database quotes no value, and shows one without its password or its options, which may have another.
func database(target *string) kind {
	return single(func(given string) (any, error) {
		*target = given
		scheme, rest, _ := strings.Cut(given, "://")
		switch {
		case given == "" || strings.EqualFold(given, "sqlite"):
			*target = ""
			return given, nil
		case scheme != "postgres" && scheme != "postgresql":
			return nil, errors.New("must be sqlite, or a URL such as postgres://thymus@db.example.com/thymus")
		}
		place, options, _ := strings.Cut(rest, "?")
		if strings.Contains(options, "@") {
			return scheme + "://" + masked, nil // either may be part of a password
		}
		if at := strings.LastIndex(place, "@"); at >= 0 {
			place = masked + place[at:]
		}
		return scheme + "://" + place, nil
	})
}

func list[T any](target *[]T, parse func(string) (T, error)) kind {
	return kind{isList: true, set: func(texts []string) (_ any, err error) {
		// An empty list is not nil: it keeps nothing, where nil keeps the default.
		*target = make([]T, len(texts))
		shown := make([]any, len(texts))
		for i, given := range texts {
			shown[i] = given
			if (*target)[i], err = parse(given); err != nil {
				return nil, err
			}
		}
		return shown, nil
	}}
}

func anyText(given string) (string, error) {
	if given == "" {
		return "", errors.New("has an empty item")
	}
	return given, nil
}

func listenAddr(given string) (string, error) {
	if _, err := multiaddr.NewMultiaddr(given); err != nil {
		return "", mustBe("a multiaddr, such as /ip4/0.0.0.0/tcp/4701", given)
	}
	return given, nil
}

func peerAddr(given string) (string, error) {
	_, err := peeraddr.Parse(given)
	return given, err
}

func publisherID(given string) (string, error) {
	id := didkey.Prefix + strings.TrimPrefix(strings.TrimSpace(given), didkey.Prefix)
	if _, ok := didkey.Parse(id); !ok {
		return "", fmt.Errorf("%.70q is not a publisher's ID, which starts with did:key:z6Mk; thymus id prints it", id)
	}
	return id, nil
}
