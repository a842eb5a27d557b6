package immune

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/thymus-network/thymus/statecore"
)

const (
	// stormWindow is the time within which many stopped runs are a storm.
	stormWindow = 10 * time.Minute
	// strangerHits is how often a stranger's rules may object in shadow. Each time is a ledger entry.
	strangerHits = 1000
)

// The actors under which the ledger records what comes by hooks and by MCP.
const (
	HookActor = "hook"
	MCPActor  = "mcp"
)

// A barometer notices an adopted rule that suddenly stops many runs. That is how
// a harmful rule shows, if history held no sign of it.
type barometer struct {
	*System
	feed statecore.HitFeed
	// stopped has, by capsule, the latest denial in each run of the window.
	stopped  map[string]map[runName]statecore.Denial
	warned   map[string]time.Time
	inShadow map[string]int
}

type runName struct{ ns, run string }

func newBarometer(s *System) *barometer {
	return &barometer{System: s, stopped: map[string]map[runName]statecore.Denial{}, warned: map[string]time.Time{}, inShadow: map[string]int{}}
}

func (b *barometer) read(ctx context.Context) error {
	hits, err := b.feed.Next(ctx, b.Store)
	for cid, n := range hits.InShadow {
		if b.inShadow[cid] += n; b.inShadow[cid] >= strangerHits {
			err = errors.Join(err, b.Registry.Silence(ctx, cid, b.inShadow[cid]))
			delete(b.inShadow, cid)
		}
	}
	hit := map[string]bool{}
	for _, d := range hits.Denials {
		// Hooks and proxies name a program, of which each run is another agent.
		if d.Actor == HookActor || d.Actor == MCPActor {
			d.Agent = ""
		}
		// Events with no run may all be one agent's loop.
		if d.Run != "" {
			if b.stopped[d.Capsule] == nil {
				b.stopped[d.Capsule] = map[runName]statecore.Denial{}
			}
			b.stopped[d.Capsule][runName{d.Namespace, d.Run}], hit[d.Capsule] = d, true
		}
	}
	for cid := range hit {
		maps.DeleteFunc(b.stopped[cid], func(_ runName, d statecore.Denial) bool { return time.Since(d.Time).Abs() > stormWindow })
		err = errors.Join(err, b.judge(ctx, cid))
	}
	return err
}

func (b *barometer) judge(ctx context.Context, cid string) error {
	runs := b.stopped[cid]
	if limit, err := b.Registry.StormRuns(ctx, cid); len(runs) < limit || err != nil {
		return err
	}
	agents, agent := map[string]bool{}, ""
	for _, d := range runs {
		agents[d.Agent], agent = true, d.Agent
	}
	if len(agents) > 1 || agent == "" {
		delete(b.stopped, cid)
		return b.Registry.Ease(ctx, cid, len(runs))
	} else if time.Since(b.warned[cid]) < stormWindow {
		return nil
	}
	// One agent that starts run after run must not be able to wear a rule down.
	b.warned[cid] = time.Now()
	return b.Registry.Warn(ctx, cid, "storm", fmt.Sprintf("it stopped %d runs within %s, all of the agent %.80q, and still denies", len(runs), stormWindow, agent))
}
