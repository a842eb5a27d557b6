package control

import (
	"context"

	"github.com/thymus-network/thymus/internal/operator/fleet"
)

var (
	Invite         = define("fleet/invite", atDesk((*fleet.Desk).Invite))
	Fleet          = define("fleet/show", atDesk((*fleet.Desk).View))
	FleetMember    = define("fleet/member", atDesk((*fleet.Desk).Show))
	RemoveMember   = define("fleet/remove", atDesk((*fleet.Desk).Remove))
	SentReport     = define("fleet/report", atDesk((*fleet.Desk).Sent))
	Promote        = define("fleet/promote", atDesk((*fleet.Desk).Promote))
	UpgradeNetwork = define("networks/upgrade", atDesk((*fleet.Desk).Upgrade))
	PublishRules   = define("rules/publish", atDesk((*fleet.Desk).PublishRules))

	Rollouts       = define("rollouts/list", (*Service).rollouts)
	ShowRollout    = define("rollouts/show", atDesk((*fleet.Desk).Rollout))
	AdvanceRollout = define("rollouts/advance", atDesk((*fleet.Desk).Advance))
	HaltRollout    = define("rollouts/halt", atDesk((*fleet.Desk).Halt))
	CancelRollout  = define("rollouts/cancel", atDesk((*fleet.Desk).Cancel))
)

func atDesk[In, Out any](do func(*fleet.Desk, context.Context, In) (Out, error)) work[In, Out] {
	return func(s *Service, ctx context.Context, in In) (Out, error) { return do(s.Desk, ctx, in) }
}

func (s *Service) rollouts(ctx context.Context, _ None) ([]fleet.Rollout, error) {
	return s.Desk.Rollouts(ctx)
}
