package control

import (
	"context"

	"github.com/thymus-network/thymus/internal/incident"
	"github.com/thymus-network/thymus/internal/incident/inquiry"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/secrets/mask"
)

// The operations by which an agent looks into its own mistake. They read only masked
// runs within a scope. The last stores a proposal, and none changes a rule or an outcome.
var (
	RecentCalls  = define("mcp/recent", inArchive((*inquiry.Archive).Recent))
	ReadRun      = define("mcp/run", inArchive((*inquiry.Archive).Read))
	ToolShapes   = define("mcp/shapes", inArchive((*inquiry.Archive).Shapes))
	QueryCalls   = define("mcp/query", inArchive((*inquiry.Archive).Query))
	BacktestRule = define("mcp/backtest", inArchive((*inquiry.Archive).Backtest))
	ExplainRule  = define("mcp/explain", inArchive((*inquiry.Archive).Explain))
	ProposeRule  = define("mcp/propose", forAgent(atDesk(proposeRule)))
)

// Asked is an agent's question, and the runs that it may be answered from.
type Asked[In any] struct {
	Scope    inquiry.Scope `json:"scope"`
	Question In            `json:"question"`
}

func inArchive[In, Out any](ask func(*inquiry.Archive, context.Context, In) (Out, error)) work[Asked[In], Out] {
	return func(s *Service, ctx context.Context, in Asked[In]) (Out, error) {
		return statecore.Read(ctx, s.Store, func(v statecore.View) (out Out, _ error) {
			masker, err := mask.Open(s.Store.Dir())
			if err != nil {
				return out, err
			}
			archive, err := inquiry.Open(v, in.Scope, masker)
			if err != nil {
				return out, err
			}
			return ask(archive, ctx, in.Question)
		})
	}
}

func proposeRule(d *incident.Desk, ctx context.Context, in Asked[incident.Answer]) (incident.Proved, error) {
	return d.ProveUnasked(ctx, in.Scope, in.Question)
}
