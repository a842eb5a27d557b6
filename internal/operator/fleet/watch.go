package fleet

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/table"
)

const (
	watchPause = 2 * time.Second
	savePause  = 30 * time.Second
	// settleTime is how long members get to check in after the hub itself was away.
	settleTime = 4 * Heartbeat
	// retellAfter keeps a member whose trouble comes and goes from filling the ledger.
	retellAfter = time.Hour
)

// troubleWords has the troubles that are worth an alert. Being behind is not, as every member is for a moment.
var troubleWords = map[string]string{
	Quiet:     "gone quiet",
	Muted:     "reports have been turned off",
	Unguarded: "an agent is not guarded",
	Suspended: "the shared rules are suspended",
	Limited:   "rules wait for the daily limit",
	Refusing:  "a shared rule is held or rejected",
}

// Watch does a hub's background work until ctx ends: alerts, the halting of rollouts, and saving the reports.
func (d *Desk) Watch(ctx context.Context, log *slog.Logger) {
	w := &watcher{Desk: d, scanned: map[string]int64{}}
	worker.RunAll(
		ctx,
		log,
		worker.Worker{Name: "fleet", Wake: worker.Always, Pause: watchPause, Work: w.look},
		worker.Worker{
			Name:  "fleet reports",
			Wake:  worker.Always,
			Pause: savePause,
			Work:  func(context.Context) error { return d.board.save() },
		},
	)
	if err := d.board.save(); err != nil {
		log.Warn("the members' last reports could not be saved", "error", err)
	}
}

type watcher struct {
	*Desk
	// awake is when the hub last came back from a stop or a sleep, and last the time of the last look.
	awake, last time.Time
	// scanned has, by network, the version of the registry that has been searched for submissions.
	scanned map[string]int64
}

func (w *watcher) look(ctx context.Context) error {
	now := time.Now().Round(0)
	if now.Sub(w.last).Abs() > settleTime {
		w.awake = now
	}
	w.last = now
	fleets, err := statecore.Read(
		ctx,
		w.Store,
		func(v statecore.View) ([]Membership, error) { return table.Values(memberships.List(v, "")) },
	)
	for _, fleet := range fleets {
		if fleet.IsHub {
			err = errors.Join(err, w.lookAt(ctx, fleet))
		}
	}
	return err
}

func (w *watcher) lookAt(ctx context.Context, fleet Membership) error {
	s, err := statecore.Read(ctx, w.Store, func(v statecore.View) (*survey, error) { return w.survey(v, fleet) })
	if err != nil {
		return err
	}
	return errors.Join(w.haltHarmful(ctx, fleet, s), w.tellTroubles(ctx, fleet, s.members), w.tellSubmissions(ctx, fleet))
}

// tellTroubles raises one alert for all the members that newly have the same.
func (w *watcher) tellTroubles(ctx context.Context, fleet Membership, all []Member) error {
	sightings := w.board.all()
	settling := time.Since(w.awake) < min(settleTime, w.QuietAfter)
	for _, trouble := range slices.Sorted(maps.Keys(troubleWords)) {
		var names, passes []string
		for _, m := range all {
			has := slices.Contains(m.Troubles, trouble)
			switch last, wasTold := sightings[m.passID].Told[trouble]; {
			case wasTold && !has && !last.Over:
				w.noteTold(m.passID, trouble, told{At: last.At, Over: true})
			case !has || trouble == Quiet && settling:
			case !wasTold || last.Over && time.Since(last.At).Abs() > retellAfter:
				names, passes = append(names, m.Name), append(passes, m.passID)
			}
		}
		if len(names) == 0 {
			continue
		}
		message := fmt.Sprintf("%s: %s: %s; see: thymus fleet", fleet.Name, few(names), troubleWords[trouble])
		if err := w.Store.Update(ctx, func(tx *statecore.Tx) error { return alerts.Warn(tx, "fleet", message) }); err != nil {
			return err
		}
		for _, pass := range passes {
			w.noteTold(pass, trouble, told{At: time.Now().UTC()})
		}
	}
	return nil
}

func (w *watcher) noteTold(pass, trouble string, t told) {
	w.board.update(pass, func(s *sighting) {
		all := map[string]told{} // the old one may be being saved
		maps.Copy(all, s.Told)
		all[trouble] = t
		s.Told = all
	})
}

func (w *watcher) tellSubmissions(ctx context.Context, fleet Membership) error {
	var version int64
	untold, err := statecore.Read(ctx, w.Store, func(v statecore.View) (untold []registry.Entry, err error) {
		if version, err = registry.Version(v); err != nil || version == w.scanned[fleet.ID] {
			return nil, err
		}
		all, err := submissionsIn(v, fleet.ID)
		for _, e := range all {
			known, err := submissions.Has(v, e.CID)
			if err != nil {
				return nil, err
			}
			if !known {
				untold = append(untold, e)
			}
		}
		return untold, err
	})
	if err == nil && len(untold) > 0 {
		err = w.Store.Update(ctx, func(tx *statecore.Tx) error { return tellOf(tx, untold) })
	}
	if err == nil {
		w.scanned[fleet.ID] = version
	}
	return err
}

func tellOf(tx *statecore.Tx, untold []registry.Entry) error {
	for _, e := range untold {
		known, err := submissions.Has(tx, e.CID)
		if err == nil && !known {
			err = submissions.Set(tx, e.CID, "")
		}
		if err != nil {
			return err
		}
	}
	e := untold[0]
	message := fmt.Sprintf("%s has submitted it; to enforce it on all: thymus fleet promote %.16s", e.Member, e.CID)
	if len(untold) > 1 {
		message += fmt.Sprintf("; thymus fleet lists %d more", len(untold)-1)
	}
	return alerts.Raise(
		tx,
		alerts.Alert{Kind: "submission", Severity: alerts.Info, CID: e.CID, Title: e.Title, Publisher: e.Publisher, Message: message},
	)
}
