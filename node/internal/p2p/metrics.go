package p2p

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// What becomes of a gossiped message.
const (
	Sent     = "sent"     // this node's own
	Relayed  = "relayed"  // new and sound
	Ignored  = "ignored"  // known, unwanted or not passed on
	Rejected = "rejected" // invalid
)

// Why a message is dropped unread or unsent, and left to catch-up.
const (
	PeerRate     = "peer_rate"
	StrangerRate = "stranger_rate"
	SendRate     = "send_rate"
	Flood        = "flood"
	Busy         = "busy"
)

// Meters count what goes on in all of a host's networks. They are a collector.
type Meters struct {
	*prometheus.Registry
	Messages, Drops *prometheus.CounterVec
	bans            prometheus.Counter
}

func newMeters() Meters {
	m := Meters{Registry: prometheus.NewRegistry()}
	counters := func(name, help, label string, values ...string) *prometheus.CounterVec {
		vec := promauto.With(m).NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{label})
		for _, value := range values {
			vec.WithLabelValues(value)
		}
		return vec
	}
	m.Messages = counters("thymus_gossip_messages_total", "Gossiped messages.", "result", Sent, Relayed, Ignored, Rejected)
	m.Drops = counters("thymus_gossip_dropped_total", "Messages left to catch-up.", "reason", PeerRate, StrangerRate, SendRate, Flood, Busy)
	m.bans = promauto.With(m).NewCounter(prometheus.CounterOpts{Name: "thymus_peer_bans_total", Help: "Peers banned for a while."})
	return m
}
