package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/statecore"
)

const (
	wireVersion = 1
	// Heartbeat is the time between two check-ins of a member that has no news.
	Heartbeat = 15 * time.Second
	// inTouchFor is how long a member goes by its roster when it publishes, after it last heard from the hub.
	inTouchFor = 2 * time.Minute

	// MaxCheckIn is the size of a member's largest check-in and of any answer, and MaxKnock that of another node's.
	MaxCheckIn = 512 << 10
	MaxKnock   = 4 << 10
)

// A CheckIn is all that a node ever sends to its hub, apart from documents.
type CheckIn struct {
	Version int `json:"version"`
	// A node that has no pass shows a Ticket, or the Proof that it has the network's secret.
	Ticket []byte `json:"ticket,omitempty"`
	As     string `json:"as,omitempty"`
	Proof  []byte `json:"proof,omitempty"`
	// Key is a pass by which its publisher key owns up to the node.
	Key []byte `json:"key,omitempty"`
	// Serial and Admin say which roster and which key of the hub's it knows.
	Serial int64      `json:"serial"`
	Admin  capsule.ID `json:"admin,omitempty"`
	// Reports is set if it sends them. Report is left out while it is the same as the last.
	Reports bool    `json:"reports"`
	Report  *Report `json:"report,omitempty"`
}

// A Reply has what the member lacks.
type Reply struct {
	Refusal string `json:"refusal,omitempty"`
	Removed bool   `json:"removed,omitempty"`

	Name   string `json:"name,omitempty"`
	Pass   []byte `json:"pass,omitempty"`
	Roster []byte `json:"roster,omitempty"`
	Key    []byte `json:"key,omitempty"`
	// Again asks for a report at once, even an unchanged one.
	Again bool `json:"again,omitempty"`
}

// A contact is what the running node remembers of its check-ins with one hub.
type contact struct {
	reached time.Time
	problem string
	// report and key are those that the hub has taken.
	report *Report
	key    capsule.ID
	// again is set if the next check-in is due at once.
	again bool
}

func (d *Desk) contact(network string) contact {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.contacts[network]
}

func (d *Desk) noteContact(network string, change func(*contact)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	c := d.contacts[network]
	change(&c)
	d.contacts[network] = c
}

func (d *Desk) forgetContact(network string) {
	d.noteContact(network, func(c *contact) { *c = contact{} })
}

// Missed notes why the hub could not be asked.
func (d *Desk) Missed(network string, why error) {
	d.noteContact(network, func(c *contact) { c.problem = why.Error() })
}

// InTouch reports whether the node would have heard of a removal by now. A member that
// would not must keep what it publishes from the others, as one of them may be a member no more.
func (d *Desk) InTouch(p Place) bool {
	return p.IsHub || p.BySecret || time.Since(d.contact(p.ID).reached).Abs() < inTouchFor
}

// Prepare returns the next check-in with a hub, or nil if there is no news and none is due.
func (d *Desk) Prepare(ctx context.Context, p Place, hub string, now bool) (*CheckIn, error) {
	self, err := d.identity()
	if err != nil {
		return nil, err
	}
	last := d.contact(p.ID)
	in := &CheckIn{Version: wireVersion, Admin: p.Admin, Reports: p.Reports}
	if in.Serial, _, err = d.Door(p.ID).Roster(ctx); err != nil {
		return nil, err
	}
	switch {
	case p.Joining:
		in.As = p.Member
		in.Ticket, err = d.secrets().Ticket(p.ID)
	case p.Pass == nil:
		secret, missing := d.secrets().NetworkSecret(p.ID)
		in.Proof, err = secret.Proof(self.peer, hub), missing
	case p.Reports:
		in.Report, err = d.Report(ctx, p.Membership)
	}
	if err != nil {
		return nil, err
	}
	if reflect.DeepEqual(in.Report, last.report) {
		in.Report = nil
	}
	if key := d.Registry.Key(); last.key != key.ID() {
		if in.Key, err = capsule.SignPass(capsule.Pass{Network: p.ID, Peer: self.peer}, key); err != nil {
			return nil, err
		}
	}
	due := now || last.again || last.problem != "" || time.Since(last.reached).Abs() >= Heartbeat
	if due || in.Report != nil || in.Key != nil {
		return in, nil
	}
	return nil, nil
}

// Conclude takes the hub's reply. It reports whether another check-in is due at once.
func (d *Desk) Conclude(ctx context.Context, p Place, hub string, sent *CheckIn, r Reply) (again bool, _ error) {
	if r.Refusal != "" {
		return false, d.refused(ctx, p, hub, sent, r)
	}
	if r.Pass != nil || r.Roster != nil || r.Key != nil {
		if err := d.Store.Update(ctx, func(tx *statecore.Tx) error { return d.welcomed(tx, p, hub, r) }); err != nil {
			return false, err
		}
	}
	_, key, _ := capsule.OpenPass(sent.Key, p.ID, d.peer())
	d.noteContact(p.ID, func(c *contact) {
		// The monotonic clock stands still while a laptop sleeps.
		*c = contact{reached: time.Now().Round(0), report: cmp.Or(sent.Report, c.report), key: cmp.Or(key, c.key), again: r.Again}
		if r.Again {
			c.report = nil
		}
	})
	if r.Pass != nil {
		return true, d.secrets().ForgetNetworkSecret(p.ID)
	}
	if sent.Report == nil {
		return r.Again, nil
	}
	return false, disk.WriteJSON(d.Store.Files(), sentFile(p.ID), sent.Report)
}

// peer is empty if the transport key cannot be read, which no running node's is.
func (d *Desk) peer() string {
	self, _ := d.identity()
	return self.peer
}

func (d *Desk) welcomed(tx *statecore.Tx, p Place, hub string, r Reply) error {
	m, known, err := memberships.Get(tx, p.ID)
	if err != nil || !known && p.Hub != "" { // it has left meanwhile
		return err
	}
	m.Network, m.Hub = p.Network, hub
	if r.Pass != nil {
		if m.PassID, err = m.openPass(d.peer(), r.Pass); err != nil {
			return err
		}
		m.Member, m.Pass = term.Clip(r.Name, 80), r.Pass
		m.Joining, m.Removed, m.Refusal = false, false, ""
	}
	if r.Key != nil {
		if _, m.Admin, err = capsule.OpenPass(r.Key, m.ID, hub); err != nil {
			return err
		}
	}
	if r.Pass != nil || r.Key != nil {
		if err := memberships.Set(tx, m.ID, m); err != nil {
			return err
		}
	}
	return keepRoster(tx, m, r.Roster)
}

// refused records what is final: a ticket that is no good, or a removal.
func (d *Desk) refused(ctx context.Context, p Place, hub string, sent *CheckIn, r Reply) error {
	why := term.Clip(r.Refusal, 300)
	if sent.Ticket == nil && !r.Removed {
		return errors.New(why)
	}
	return d.Store.Update(ctx, func(tx *statecore.Tx) error {
		m, known, err := memberships.Get(tx, p.ID)
		if err != nil || !known && p.Hub != "" {
			return err
		}
		m.Network, m.Hub, m.Removed = p.Network, hub, m.Removed || r.Removed
		if sent.Ticket != nil {
			m.Joining, m.Refusal = false, why
		}
		if err := memberships.Set(tx, m.ID, m); err != nil {
			return err
		}
		return alerts.Warn(tx, "fleet", fmt.Sprintf("%s: %s", m.Name, why))
	})
}
