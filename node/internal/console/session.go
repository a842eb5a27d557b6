package console

import (
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/thymus-network/thymus/internal/operator/captoken"
	"github.com/thymus-network/thymus/internal/operator/httpx"
)

// keyHeader carries a session's key. No form or link on another site can set it.
const keyHeader = "Thymus-Console"

// cookie is named for the port, as nodes on one host share their cookies.
func cookie(r *http.Request, value string) *http.Cookie {
	return &http.Cookie{
		Name: "thymus-" + (&url.URL{Host: r.Host}).Port(), Value: value, Path: Prefix,
		HttpOnly: true, SameSite: http.SameSiteStrictMode, Secure: r.TLS != nil,
	}
}

// session returns the open session that a request has both halves of.
func (c *console) session(r *http.Request) (s captoken.Session, err error) {
	s.Key = r.Header.Get(keyHeader)
	// Another port may have set a cookie of the same name.
	for _, each := range append(r.CookiesNamed(cookie(r, "").Name), new(http.Cookie)) {
		s.Cookie = each.Value
		if err = c.Node.Sessions.Check(s); err == nil {
			break
		}
	}
	return s, err
}

func (c *console) signedIn(next httpx.Handler) http.Handler {
	return httpx.Handler(func(w http.ResponseWriter, r *http.Request) error {
		_, err := c.session(r)
		if err == nil {
			err = next(w, r)
		}
		if err != nil {
			return httpx.Errorf(httpx.StatusOf(err), "%s", visible(err.Error()))
		}
		return nil
	})
}

func (c *console) signIn(w http.ResponseWriter, r *http.Request) error {
	in, err := readForm(w, r)
	if err != nil {
		return err
	}
	var s captoken.Session
	if in.Has("ticket") {
		s, err = c.Node.Sessions.Redeem(in.Get("ticket"))
	} else {
		s, err = c.Node.Sessions.SignIn(strings.TrimSpace(in.Get("token")))
	}
	if err != nil {
		return err
	}
	http.SetCookie(w, cookie(r, s.Cookie))
	return httpx.Write(w, http.StatusOK, map[string]string{"key": s.Key})
}

func (c *console) signOut(w http.ResponseWriter, r *http.Request) error {
	s, err := c.session(r)
	if err != nil {
		return err
	}
	c.Node.Sessions.End(s)
	gone := cookie(r, "")
	gone.MaxAge = -1
	http.SetCookie(w, gone)
	return httpx.Write(w, http.StatusOK, outcome{})
}

const (
	// changePause is the least time between two signals, however busy the agents are.
	changePause = 500 * time.Millisecond
	// clockPause is the most, as peers come and go and questions expire with no entry in the ledger.
	clockPause = 5 * time.Second
)

// streamChanges sends an empty server-sent event whenever a page may have gone out of date.
func (c *console) streamChanges(w http.ResponseWriter, r *http.Request) error {
	w.Header().Set("Content-Type", "text/event-stream")
	stream := http.NewResponseController(w)
	wait := func(changed <-chan struct{}, d time.Duration) bool {
		select {
		case <-changed:
		case <-time.After(d):
		case <-r.Context().Done():
			return false
		case <-c.Node.Closing:
			return false
		}
		_, err := c.session(r)
		return err == nil
	}
	for open := true; open; {
		changed := c.Store.Changed("")
		_ = stream.SetWriteDeadline(time.Now().Add(2 * clockPause)) // a server without deadlines only waits longer
		_, err := io.WriteString(w, "data: changed\n\n")
		open = err == nil && stream.Flush() == nil && wait(nil, changePause) && wait(changed, clockPause)
	}
	return nil
}
