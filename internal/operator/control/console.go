package control

import (
	"context"
	"time"

	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/table"
)

// ConsoleLink makes a link that signs one browser in to the running node's console.
var ConsoleLink = define("console/link", func(s *Service, _ context.Context, _ None) (SignInLink, error) {
	if _, err := s.peering(); err != nil {
		return SignInLink{}, err
	}
	ticket, expires := s.Node.Sessions.Ticket()
	// A fragment is sent to no server, so no log or link preview can spend it.
	return SignInLink{URL: s.Node.API + "/#ticket=" + ticket, Expires: expires.UTC()}, nil
})

// A SignInLink works once, until it expires.
type SignInLink struct {
	URL     string    `json:"url"`
	Expires time.Time `json:"expires_at"`
}

// Client returns a client for use inside the process that has the service.
func (s *Service) Client() *Client { return &Client{local: s, close: func() error { return nil }} }

// An Origin is the event that a capsule was built from. It names no run, so
// erasing the run leaves nothing of it here.
type Origin struct {
	Namespace string `json:"ns"`
	Seq       int64  `json:"seq"`
}

// Origins has them by CID.
const Origins table.Of[Origin] = "capsule-origin"

func (s *Service) noteOrigin(ctx context.Context, cid string, run event.Run) error {
	if len(run.Events) == 0 {
		return nil
	}
	origin := Origin{run.Namespace, run.Events[len(run.Events)-1].Gate.Seq}
	return s.Store.Update(ctx, func(tx *statecore.Tx) error { return Origins.Set(tx, cid, origin) })
}
