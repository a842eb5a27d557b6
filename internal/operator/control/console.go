package control

import (
	"context"
	"time"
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
func (s *Service) Client() *Client { return &Client{local: s} }
