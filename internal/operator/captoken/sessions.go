package captoken

import (
	"crypto/rand"
	"crypto/sha256"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

const (
	ticketLife  = 5 * time.Minute
	sessionLife = 12 * time.Hour
	// maxSessions is how many sessions, and how many tickets, are kept. The oldest is forgotten first.
	maxSessions = 256
)

// A Session is a signed-in browser's credential, which counts only with both
// halves. Browsers send a host's cookies to each of its ports, so the cookie may
// reach other programs; the key stays in storage that only one origin can read.
type Session struct{ Cookie, Key string }

func (s Session) digest() digest { return sha256.Sum256([]byte(s.Cookie + "\n" + s.Key)) }

// Secrets are looked up by digest, so that the time it takes says nothing of them.
type digest = [sha256.Size]byte

// Sessions are the operator's browsers. They are in memory alone, so whatever
// listens on the port after a node has stopped learns nothing of use.
type Sessions struct {
	guard             *Guard
	now               func() time.Time
	tickets, sessions *lru.Cache[digest, time.Time] // to when each expires
}

func NewSessions(g *Guard) *Sessions {
	s := &Sessions{guard: g, now: time.Now}
	s.tickets, _ = lru.New[digest, time.Time](maxSessions) // fails only for a size below 1
	s.sessions, _ = lru.New[digest, time.Time](maxSessions)
	return s
}

// Ticket returns a secret that opens one session, in place of the operator's token.
func (s *Sessions) Ticket() (ticket string, expires time.Time) {
	ticket, expires = rand.Text(), s.now().Add(ticketLife)
	s.tickets.Add(sha256.Sum256([]byte(ticket)), expires)
	return ticket, expires
}

// Redeem spends a ticket.
func (s *Sessions) Redeem(ticket string) (Session, error) {
	d := sha256.Sum256([]byte(ticket))
	if expires, _ := s.tickets.Peek(d); !s.tickets.Remove(d) || !s.now().Before(expires) {
		return Session{}, unauthorized("that link has been used or has expired; run thymus ui for a new one")
	}
	return s.open(), nil
}

func (s *Sessions) SignIn(token string) (Session, error) {
	if !same(token, s.guard.operator) {
		return Session{}, unauthorized("that is not this node's operator token")
	}
	return s.open(), nil
}

func (s *Sessions) open() Session {
	session := Session{Cookie: rand.Text(), Key: rand.Text()}
	s.sessions.Add(session.digest(), s.now().Add(sessionLife))
	return session
}

func (s *Sessions) Check(session Session) error {
	if expires, _ := s.sessions.Get(session.digest()); !s.now().Before(expires) {
		return unauthorized("you are not signed in, or your session has ended")
	}
	return nil
}

func (s *Sessions) End(session Session) { s.sessions.Remove(session.digest()) }
