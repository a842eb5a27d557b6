package captoken

import (
	"testing"
	"time"

	"github.com/thymus-network/thymus/internal/testkit"
)

func TestTicketsAndSessionsEnd(t *testing.T) {
	s, now := NewSessions(NewGuard(Keys{}, "agent", "operator")), time.Now()
	s.now = func() time.Time { return now }
	for _, token := range []string{"", "agent"} {
		_, err := s.SignIn(token)
		testkit.WantError(t, err, "not this node's operator token")
	}

	spent, _ := s.Ticket()
	late, _ := s.Ticket()
	session := testkit.Must(s.Redeem(spent))
	_, err := s.Redeem(spent)
	testkit.WantError(t, err, "has been used")
	now = now.Add(ticketLife)
	_, err = s.Redeem(late)
	testkit.WantError(t, err, "has expired")

	testkit.OK(s.Check(session))
	now = now.Add(sessionLife)
	testkit.WantError(t, s.Check(session), "session has ended")
}
