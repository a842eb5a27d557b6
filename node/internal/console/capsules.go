package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/incident"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/review"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/registry/search"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/sanitize"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// A listing is one page of the capsules of one status, under tabs for the others.
type listing struct {
	Page     string
	Status   registry.Status
	Tabs     []tab
	Capsules []listed
	Pager    pager
}

type tab struct {
	Status registry.Status
	Count  int
}

type listed struct {
	registry.Entry
	By signer
}

// A signer is a key, as this node knows it.
type signer struct {
	ID                   capsule.ID
	Name                 string
	Own, Trusted, Member bool
}

func (c *console) signers(r request) (func(capsule.ID) signer, error) {
	trusted, err := c.Registry.Trusted(r)
	return func(id capsule.ID) signer {
		s := signer{ID: id, Own: id == c.ID()}
		if i := slices.IndexFunc(trusted, func(p registry.Publisher) bool { return p.Current == id }); i >= 0 {
			s.Trusted, s.Name = true, trusted[i].Name
		}
		if name, _ := c.Registry.MemberName(r, id); name != "" { // with none, its key is shown
			s.Member, s.Name = true, name
		}
		return s
	}, err
}

// list shows the status that is asked for, or else the first that has a capsule.
func (c *console) list(r request, name string, statuses ...registry.Status) (l listing, _ error) {
	l.Page = name
	for _, status := range statuses {
		n, err := c.Registry.Count(r, status, maxCount)
		if err != nil {
			return l, err
		}
		l.Tabs = append(l.Tabs, tab{status, n})
		if string(status) == r.Get("status") || l.Status == "" && n > 0 {
			l.Status = status
		}
	}
	l.Status = cmp.Or(l.Status, statuses[0])
	r.Set("status", string(l.Status))
	var from registry.Bookmark
	cursor, strangers := strings.CutPrefix(r.Get("before"), "s")
	from.Before, _ = strconv.ParseInt(cursor, 10, 64) // anything else is the start
	from.Strangers = strangers
	entries, next, err := c.Registry.WithStatus(r, l.Status, from, pageSize)
	if err != nil {
		return l, err
	}
	cursor = ""
	if next != nil {
		cursor = fmt.Sprint(next.Before)
		if next.Strangers {
			cursor = "s" + cursor
		}
	}
	l.Pager = r.pageOn(name, "before", cursor)
	who, err := c.signers(r)
	for _, e := range entries {
		l.Capsules = append(l.Capsules, listed{e, who(e.Publisher)})
	}
	return l, err
}

func (c *console) inbox(r request) (any, error) {
	return c.list(r, "inbox", registry.Held, registry.Shadow, registry.Enforced, registry.Rejected, registry.Superseded, registry.Revoked)
}

// details are all that there is to judge a capsule by.
type details struct {
	registry.Standing
	Report *capsule.Report
	// Skipped are the stages that the retest did not come to.
	Skipped []string
	By      []signer
	// Capsule is nil if this release cannot read it.
	Capsule *capsule.Capsule
	// OwnFailure is set if the failure's rule is not simply the repair's.
	OwnFailure   bool
	Payload      string
	Reproduction []moment
	Regressions  [][]moment
	// MoreElsewhere is set if there may be attestations or sightings beyond those shown.
	MoreElsewhere bool

	sealed *capsule.Sealed
}

var stageNames = []string{"verify", "reproduce", "repair", "regressions", "tolerance", "local-tests"}

func (c *console) details(r request) (d details, _ error) {
	stored, err := c.Registry.Get(r, r.Get("cid"))
	if err != nil {
		return d, err
	}
	who, err := c.signers(r)
	if err != nil {
		return d, err
	}
	d.Standing, err = c.Registry.Standing(r, stored.CID, pageSize)
	d.MoreElsewhere = max(len(d.Attestations), len(d.Sightings)+1) >= pageSize
	for _, id := range stored.Signers {
		d.By = append(d.By, who(id))
	}
	d.Report = stored.Report
	if d.Report != nil {
		d.Skipped = stageNames[min(len(d.Report.Stages), len(stageNames)):]
	}
	// Why it cannot be opened is in its report.
	if sealed, unreadable := capsule.Open(stored.Envelope); unreadable == nil {
		d.sealed, d.Capsule, d.Payload = sealed, &sealed.Capsule, string(sealed.Payload)
		d.OwnFailure = !slices.ContainsFunc(d.Capsule.Repair, func(repair rules.Rule) bool {
			return ruleYAML(repair) == ruleYAML(d.Capsule.Failure.Rule.With(repair.Action))
		})
	}
	return d, err
}

// replayTime is how long a stranger's rule may take to point at its failure.
const replayTime = 250 * time.Millisecond

func (d *details) drawScenarios(ctx context.Context, f format) {
	if d.sealed == nil {
		return
	}
	d.Reproduction = f.scenario(d.Capsule.Reproduction)
	for _, healthy := range d.Capsule.Regressions {
		d.Regressions = append(d.Regressions, f.scenario(healthy))
	}
	ctx, cancel := context.WithTimeout(ctx, replayTime)
	defer cancel()
	replayer := repro.Replayer{Rules: rules.NewSet(nil, d.sealed.Programs.Failure.As(rules.Watch))}
	steps, _ := replayer.Replay(ctx, event.Run{Events: d.Capsule.Reproduction}) // if it is too slow, nothing is flagged
	for _, step := range steps {
		if step.Decision.Hits[0].Err == nil {
			d.Reproduction[step.Index].Flag = "fails"
		}
	}
}

// How many hits a page shows, and how many events before each.
const (
	hitsInPage = 10
	hitLeadUp  = 2
)

type capsulePage struct {
	details
	Hits     []exhibit
	Pager    pager
	InShadow int // objections since it has been there
}

// An exhibit is a local event that the repair would have hit. Its excerpt is empty once it is erased.
type exhibit struct {
	capsule.Hit
	Excerpt excerpt
}

// Adoptable reports whether it has passed the stages that no operator can overrule.
func (p capsulePage) Adoptable() bool {
	return p.Status != registry.Enforced && p.Status != registry.Revoked && p.Capsule != nil &&
		slices.Contains([]capsule.Verdict{"", capsule.Passed, capsule.Untested, capsule.NeedsReview, capsule.Autoimmune}, p.Verdict)
}

func (c *console) capsule(r request) (_ any, err error) {
	var p capsulePage
	if p.details, err = c.details(r); err != nil {
		return nil, err
	}
	p.drawScenarios(r, whole)
	var hits []capsule.Hit
	if p.Report != nil && p.Report.Tolerance != nil {
		hits, p.Pager = slicePage(r, "capsule", p.Report.Tolerance.Hits, hitsInPage)
	}
	return &p, c.Store.View(r, func(v statecore.View) error {
		for _, h := range hits {
			x, err := brief.excerpt(v, h.Namespace, h.Seq, hitLeadUp)
			if err != nil && !errors.Is(err, statecore.ErrNotFound) {
				return err
			}
			x.flagLast("hit")
			p.Hits = append(p.Hits, exhibit{h, x})
		}
		firings, err := c.activity.firings(v)
		for id, f := range firings {
			if id.capsule == p.CID && id.shadow {
				p.InShadow += f.Count
			}
		}
		return err
	})
}

func (c *console) adopt(r request) (outcome, error) {
	entry, err := control.Adopt.Call(r, c.operator, control.Adoption{CID: r.Get("cid"), Force: r.Has("force")})
	if err != nil {
		return outcome{}, err
	}
	effect, err := control.EffectOf.Call(r, c.operator, control.Ref{CID: entry.CID})
	switch {
	case err != nil:
		return outcome{}, err
	case effect.Suspended:
		return outcome{Notice: "Adopted, but it stops nothing while adopted rules are suspended."}, nil
	case len(effect.Unseen) > 0:
		return outcome{Notice: "Adopted, but it may never fire here: " + effect.Unseen[0].String()}, nil
	}
	return outcome{Notice: "Adopted. Its rules are at the gate."}, nil
}

func (c *console) reject(r request) (outcome, error) {
	_, err := control.Reject.Call(r, c.operator, control.Ref{CID: r.Get("cid")})
	return outcome{Notice: "Rejected."}, err
}

func (c *console) retest(r request) (outcome, error) {
	return retested(control.Retest.Call(r, c.operator, control.Ref{CID: r.Get("cid")}))
}

func (c *console) amend(r request) (outcome, error) {
	hit, err := c.eventRef(r)
	if err != nil {
		return outcome{}, err
	}
	a := review.Amendment{CID: r.Get("cid")}
	list := map[string]*[]incident.Ref{"waive": &a.Waive, "unwaive": &a.Unwaive, "failed": &a.Failed}[r.Get("as")]
	if list == nil {
		return outcome{}, fmt.Errorf("%w: a hit is waived, unwaived or marked as failed", statecore.ErrInvalid)
	}
	*list = []incident.Ref{hit}
	return retested(control.Amend.Call(r, c.operator, a))
}

func retested(r control.Retested, err error) (outcome, error) {
	if err != nil {
		return outcome{}, err
	}
	return outcome{Notice: fmt.Sprintf("Retested: %s. It is %s.", r.Verdict, r.Status)}, nil
}

type searchPage struct {
	search.Query
	search.Found
}

func (c *console) search(r request) (_ any, err error) {
	p := searchPage{Query: search.Query{Text: strings.TrimSpace(r.Get("q")), Tool: strings.TrimSpace(r.Get("tool")), Limit: pageSize}}
	if p.Text+p.Tool != "" {
		p.Found, err = control.SearchOnce.Call(r, c.operator, p.Query)
	}
	return p, err
}

type outbox struct {
	listing
	// Violations are the latest of each local rule, from which a capsule can be drafted.
	Violations []firing
	More       pager
}

func (c *console) outbox(r request) (_ any, err error) {
	var o outbox
	if o.listing, err = c.list(r, "outbox", registry.Draft, registry.Published); err != nil {
		return nil, err
	}
	return &o, c.Store.View(r, func(v statecore.View) error {
		firings, err := c.activity.firings(v)
		o.Violations, o.More = slicePage(r, "outbox", latest(firings, func(f firing) bool {
			_, removed := v.Rule("", f.Rule)
			return f.Capsule == "" && removed == nil
		}), pageSize)
		return err
	})
}

// previewLeadUp is how much of the private run a preview shows before the failure.
const previewLeadUp = 7

type preview struct {
	details
	// Private is empty if the node does not know, or no longer has, the run.
	Private             excerpt
	Surviving, StandIns []sanitize.Literal
	Choices             []control.Membership
	NeedsSignOff        bool
	// Unconfirmed are the values from the node's runs that the rule or the title spells out.
	Unconfirmed []string
}

func (c *console) preview(r request) (_ any, err error) {
	p := preview{NeedsSignOff: c.Registry.NeedsSignOff()}
	if p.details, err = c.details(r); err != nil {
		return nil, err
	}
	if p.sealed == nil {
		return nil, fmt.Errorf("%w: this release cannot read that capsule", statecore.ErrInvalid)
	}
	if p.Choices, err = control.Networks.Call(r, c.operator, control.None{}); err != nil {
		return nil, err
	}
	if p.Unconfirmed, err = c.Unconfirmed(r, p.sealed); err != nil {
		return nil, err
	}
	marked := map[string]bool{}
	scenarios := append([][]event.Event{p.Capsule.Reproduction}, p.Capsule.Regressions...)
	for _, literal := range sanitize.New(p.sealed.Programs.All()...).Literals(scenarios...) {
		marked[literal.Text] = literal.Survives
		if literal.Survives {
			p.Surviving = append(p.Surviving, literal)
		} else {
			p.StandIns = append(p.StandIns, literal)
		}
	}
	p.drawScenarios(r, format{whole.room, marked})
	return &p, c.Store.View(r, func(v statecore.View) error {
		origin, known, err := incident.Origins.Get(v, p.CID)
		if known {
			p.Private, err = format{brief.room, marked}.excerpt(v, origin.Namespace, origin.Seq, previewLeadUp)
			p.Private.flagLast("fails")
		}
		if errors.Is(err, statecore.ErrNotFound) {
			return nil
		}
		return err
	})
}

func (c *console) draft(r request) (outcome, error) {
	wanted := incident.DraftRequest{Violation: r.Get("violation"), Title: strings.TrimSpace(r.Get("title"))}
	built, err := control.Build.Call(r, c.operator, wanted)
	return outcome{Notice: "Drafted. Nothing has left this node.", Go: pageLink("preview", "cid", built.CID)}, err
}

func (c *console) publish(r request) (outcome, error) {
	// Left empty, it would mean the default network, which the operator has not been shown.
	if r.Get("network") == "" {
		return outcome{}, fmt.Errorf("%w: choose a network", statecore.ErrInvalid)
	}
	ref := control.Ref{CID: r.Get("cid"), To: []string{r.Get("network")}, Confirm: r.Values["confirm"]}
	sent, err := control.Publish.Call(r, c.operator, ref)
	reach := "Peers get it when they connect."
	if sent.Peers > 0 {
		reach = "It goes to " + count(sent.Peers, "peer") + " now."
	}
	return outcome{Notice: fmt.Sprintf("Published to %s. %s", strings.Join(sent.To, ", "), reach)}, err
}

func (c *console) revoke(r request) (outcome, error) {
	sent, err := control.Revoke.Call(r, c.operator, control.Ref{CID: r.Get("cid")})
	if len(sent.To) == 0 {
		return outcome{Notice: "Revoked here. No peer is told, as this node is in no network that has it."}, err
	}
	return outcome{Notice: "Revoked, here and wherever it has gone."}, err
}
