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
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/ledger"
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
		s := signer{ID: id, Own: c.HasKey(id)}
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
	// Revocable is set if this node can retract it, and it may be elsewhere.
	Revocable bool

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
	d.Revocable = c.HasKey(d.Publisher) && d.Status != registry.Revoked && (d.Offered || !d.Own)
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
	// Relabelled is set if the report has some run under an outcome that it no longer has.
	Relabelled bool
	Tunables   []tunable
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
		hits, p.Pager = slicePage(r, "capsule", inReviewOrder(p.Report.Tolerance.Hits), hitsInPage)
	}
	return &p, c.Store.View(r, func(v statecore.View) error {
		for _, h := range hits {
			shown, err := exhibitOf(v, h)
			if err != nil {
				return err
			}
			p.Hits = append(p.Hits, shown)
		}
		if p.Relabelled, err = registry.Relabelled(v, p.Report); err != nil {
			return err
		}
		if p.Capsule != nil && p.Status != registry.Revoked {
			if p.Tunables, err = tunables(v, p.CID, p.Capsule.Repair...); err != nil {
				return err
			}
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

// inReviewOrder puts first the hits that there is something to decide about. A waiver moves none.
func inReviewOrder(hits []capsule.Hit) []capsule.Hit {
	settled := func(h capsule.Hit) int { return ledger.Bit(!h.Against && !h.Waived) }
	return slices.SortedStableFunc(slices.Values(hits), func(a, b capsule.Hit) int {
		return cmp.Or(settled(a)-settled(b), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Seq, b.Seq))
	})
}

// exhibitOf shows a hit under its run's present outcome.
func exhibitOf(v statecore.View, h capsule.Hit) (exhibit, error) {
	x, err := brief.excerpt(v, h.Namespace, h.Seq, hitLeadUp)
	if errors.Is(err, statecore.ErrNotFound) {
		return exhibit{Hit: h}, nil
	}
	if err != nil {
		return exhibit{}, err
	}
	x.flagLast("hit")
	now, err := v.Ledger().Outcome(h.Namespace, h.Run)
	if now != h.Outcome {
		h.Outcome, h.Note = now, "its run has been marked since the retest"
		if now == event.Failed && !h.Unjudged {
			h.Against, h.Waived = false, false
		}
	}
	return exhibit{h, x}, err
}

// checkStatus refuses a decision about a capsule that has moved since the page was drawn. The
// same button may mean something else by then: Reject, on one that is now enforced.
func (c *console) checkStatus(r request) error {
	stored, err := c.Registry.Get(r, r.Get("cid"))
	if err == nil && r.Has("was") && r.Get("was") != string(stored.Status) {
		return ledger.Conflict("nothing was done: the capsule was %.20s when you were shown it, and is now %s", r.Get("was"), stored.Status)
	}
	return err
}

func (c *console) adopt(r request) (outcome, error) {
	if err := c.checkStatus(r); err != nil {
		return outcome{}, err
	}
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
	if err := c.checkStatus(r); err != nil {
		return outcome{}, err
	}
	if _, err := control.Reject.Call(r, c.operator, control.Ref{CID: r.Get("cid")}); err != nil {
		return outcome{}, err
	}
	now, err := c.Registry.Standing(r, r.Get("cid"), 1)
	switch {
	case now.EnforcedIn != "":
		return outcome{Notice: "Rejected. The same rule stays enforced, from another capsule."}, err
	case r.Get("was") == string(registry.Enforced):
		return outcome{Notice: "Rejected. Its rules have left the gate."}, err
	case now.IsDiscarded():
		return outcome{Notice: "Discarded."}, err
	}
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
	undo, err := c.remark(r, r.namespace(), r.Get("run"))
	if err != nil {
		return outcome{}, err
	}
	done, err := retested(control.Amend.Call(r, c.operator, a))
	if len(a.Failed) > 0 {
		done.Undo = undo
	}
	return done, err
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
	p := searchPage{Query: search.Query{Text: r.typed("q"), Tool: r.typed("tool"), Limit: pageSize}}
	if p.Text+p.Tool != "" {
		p.Found, err = control.SearchOnce.Call(r, c.operator, p.Query)
	}
	return p, err
}
