// Package console is the operator's web console.
//
// The page at / is the same for everyone: a sign-in form and one script. Once
// signed in, the script fetches each page as HTML that is drawn here, and sends
// the forms on it. Pages go through the script so that each request can carry
// both halves of a [captoken.Session]; a cookie alone reads nothing.
package console

import (
	"cmp"
	"context"
	"embed"
	"html/template"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/internal/incident"
	"github.com/thymus-network/thymus/internal/operator/captoken"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/httpx"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/actor"
)

// Prefix starts the path of every route but the page at /.
const Prefix = "/console/"

const (
	pageSize = 25
	// maxForm is the largest form, in bytes.
	maxForm = 1 << 20
)

// policy lets a page use the node's own script and stylesheet, and nothing else.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types pages"

//go:embed assets
var assets embed.FS

type console struct {
	*control.Service
	operator *control.Client
	activity activity
	verified atomic.Pointer[verification]
}

// A page is drawn by the template of its name, from what read returns.
type page struct {
	section, title string
	read           func(*console, request) (any, error)
}

func inView[T any](read func(*console, request, statecore.View) (T, error)) func(*console, request) (any, error) {
	return func(c *console, r request) (any, error) {
		return statecore.Read(r, c.Store, func(v statecore.View) (T, error) { return read(c, r, v) })
	}
}

var pages = map[string]page{
	"overview":  {"overview", "Overview", (*console).overview},
	"inbox":     {"inbox", "Inbox", (*console).inbox},
	"capsule":   {"inbox", "Capsule", (*console).capsule},
	"outbox":    {"outbox", "Outbox", (*console).outbox},
	"preview":   {"outbox", "Preview", (*console).preview},
	"approvals": {"approvals", "Approvals", inView((*console).approvals)},
	"incidents": {"incidents", "Incidents", (*console).incidents},
	"answers":   {"approvals", "Answers", inView((*console).answers)},
	"alerts":    {"alerts", "Alerts", inView((*console).alerts)},
	"runs":      {"runs", "Runs", inView((*console).runs)},
	"run":       {"runs", "Run", inView((*console).run)},
	"event":     {"runs", "Event", inView((*console).event)},
	"rules":     {"rules", "Rules", inView((*console).rules)},
	"editor":    {"rules", "Rule editor", inView((*console).editor)},
	"catalogue": {"catalogue", "Catalogue", inView((*console).catalogue)},
	"pack":      {"catalogue", "Pack", (*console).pack},
	"entry":     {"catalogue", "Entry", inView((*console).entry)},
	"fleet":     {"fleet", "Fleet", (*console).fleet},
	"feeds":     {"feeds", "Feeds", (*console).feeds},
	"search":    {"search", "Search", (*console).search},
	"objects":   {"state", "Objects", inView((*console).objects)},
	"object":    {"state", "Object", inView((*console).object)},
	"chains":    {"state", "Chains", inView((*console).chains)},
	"snapshots": {"state", "Snapshots", inView((*console).snapshots)},
	"snapshot":  {"state", "Snapshot", (*console).snapshot},
	"claims":    {"state", "Claims", inView((*console).claims)},
	"proof":     {"state", "Proof", (*console).proof},
}

var actions = map[string]func(*console, request) (outcome, error){
	"adopt": (*console).adopt, "reject": (*console).reject, "amend": (*console).amend, "retest": (*console).retest,
	"draft": (*console).draft, "publish": (*console).publish, "revoke": (*console).revoke, "download": (*console).download,
	"approve": (*console).approve, "deny": (*console).deny, "release": (*console).release,
	"mark": (*console).mark, "diagnose": (*console).diagnose, "try": (*console).try, "resolve": (*console).resolve,
	"accept": (*console).accept, "discard": (*console).discard,
	"backtest": (*console).backtest, "save-rules": (*console).saveRules, "remove-rule": (*console).removeRule, "tune": (*console).tune,
	"add-pack": (*console).addPack, "remove-pack": (*console).removePack, "disallow": (*console).disallow,
	"add-feed": (*console).addFeed, "update-feeds": (*console).updateFeeds, "remove-feed": (*console).removeFeed,
	"promote": (*console).promote, "remove-member": (*console).removeMember,
	"advance-rollout": (*console).advanceRollout, "halt-rollout": (*console).haltRollout, "cancel-rollout": (*console).cancelRollout,
	"verify": (*console).verify, "take-snapshot": (*console).takeSnapshot,
}

// An outcome tells the script what to do after an action.
type outcome struct {
	Notice string `json:"notice,omitempty"`
	Undo   string `json:"undo,omitempty"` // the action that takes this one back
	Go     string `json:"go,omitempty"`   // the page to show next
	HTML   string `json:"html,omitempty"` // a result to show on this one
	File   *file  `json:"file,omitempty"` // for the browser to save
}

type file struct {
	Name string `json:"name"`
	Data []byte `json:"data"`
}

func New(service *control.Service) http.Handler {
	c := &console{Service: service, operator: service.Client()}
	files, _ := fs.Sub(assets, "assets") // the name is sound
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, files, "shell.html") })
	mux.HandleFunc("GET "+Prefix+"assets/{name}", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFileFS(w, r, files, r.PathValue("name"))
	})
	// This page is for approvers, who have no session. Its script calls the API with their token.
	mux.HandleFunc("GET "+alerts.ApprovalPage, func(w http.ResponseWriter, r *http.Request) {
		http.ServeFileFS(w, r, files, "approve.html")
	})
	mux.Handle("POST "+Prefix+"sign-in", httpx.Handler(c.signIn))
	mux.Handle("POST "+Prefix+"sign-out", c.signedIn(c.signOut))
	mux.Handle("GET "+Prefix+"changes", c.signedIn(c.streamChanges))
	mux.Handle("GET "+Prefix+"pages/{name}", c.signedIn(c.show))
	mux.Handle("POST "+Prefix+"actions/{name}", c.signedIn(c.act))
	sameOrigin := http.NewCrossOriginProtection().Handler(mux)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": policy, "X-Frame-Options": "DENY", "X-Content-Type-Options": "nosniff",
			"Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Resource-Policy": "same-origin",
			"Referrer-Policy": "same-origin", "Cache-Control": "no-store",
		} {
			w.Header().Set(name, value)
		}
		sameOrigin.ServeHTTP(w, r)
	})
}

// A request is the query of a page, or the query and form of an action.
type request struct {
	context.Context
	url.Values
}

// number reads a cursor or an index. Anything but one is 0, the start.
func (r request) number(key string) int64 {
	n, err := strconv.ParseInt(r.Get(key), 10, 48)
	if err != nil {
		return 0
	}
	return max(n, 0)
}

// typed reads what a person has typed into a field.
func (r request) typed(key string) string { return strings.TrimSpace(r.Get(key)) }

func (r request) namespace() string { return cmp.Or(r.typed("ns"), statecore.DefaultNamespace) }

func (c *console) show(w http.ResponseWriter, r *http.Request) (err error) {
	name, in := r.PathValue("name"), request{r.Context(), r.URL.Query()}
	if name == "objects" && in.Get("id") != "" { // one form leads to both
		name = "object"
	}
	p, known := pages[name]
	var content any
	if known {
		content, err = p.read(c, in)
	} else {
		p.title = "Not found"
		err = httpx.Errorf(http.StatusNotFound, "the console has no such page")
	}
	status := http.StatusOK
	if err != nil {
		name, content = "trouble", err.Error()
		status = httpx.StatusOf(err)
	}
	waiting, err := c.waiting(in)
	if err != nil {
		return err
	}
	html, err := renderPage(frame{Section: p.section, Title: p.title, ID: c.ID(), waiting: waiting}, name, content)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = w.Write([]byte(html)) // if the browser has gone, there is nobody to tell
	return nil
}

func (c *console) act(w http.ResponseWriter, r *http.Request) error {
	do, known := actions[r.PathValue("name")]
	if !known {
		return httpx.Errorf(http.StatusNotFound, "the console has no such action; reload the page")
	}
	in, err := readForm(w, r)
	if err != nil {
		return err
	}
	out, err := do(c, in)
	if err != nil {
		return err
	}
	out.Notice = visible(out.Notice)
	return httpx.Write(w, http.StatusOK, out)
}

func readForm(w http.ResponseWriter, r *http.Request) (request, error) {
	body, err := httpx.Body(w, r, maxForm)
	if err != nil {
		return request{}, err
	}
	values, err := url.ParseQuery(r.URL.RawQuery + "&" + string(body))
	if err != nil {
		return request{}, httpx.BadRequest(err)
	}
	return request{actor.With(r.Context(), actor.Operator), values}, nil
}

type frame struct {
	Section, Title string
	ID             capsule.ID
	waiting
	Content template.HTML
}

// waiting is what every page tells of.
type waiting struct {
	Held, Drafts, Questions, FailSafes, Proposals int
	Suspended                                     bool
}

// Stalled counts the agents that cannot go on without the operator.
func (w waiting) Stalled() int { return w.Questions + w.FailSafes }

func (c *console) waiting(r request) (w waiting, err error) {
	if w.Held, err = c.Registry.Count(r, registry.Held, maxCount); err != nil {
		return w, err
	}
	if w.Drafts, err = c.Registry.Count(r, registry.Draft, maxCount); err != nil {
		return w, err
	}
	err = c.Store.View(r, func(v statecore.View) error {
		backlog, err := v.Ledger().Backlog()
		if err != nil {
			return err
		}
		w.Questions = backlog.Asks
		if w.Proposals, err = incident.Waiting(v); err != nil {
			return err
		}
		if w.Suspended, err = v.Suspended(); err != nil {
			return err
		}
		w.FailSafes, err = v.CountFailSafes(maxCount)
		return err
	})
	return w, err
}

// maxNamespaces is how many a page lists. Any other can be typed in.
const maxNamespaces = 100

// A scope is the namespace that a page shows, and the others to choose from.
type scope struct {
	Namespace  string
	Namespaces []string
	// Unknown is set if it was asked for, and nothing has been written to it.
	Unknown bool
}

func (r request) scope(v statecore.View) (scope, error) {
	names, err := v.Ledger().Namespaces(maxNamespaces)
	if err != nil {
		return scope{}, err
	}
	slices.Sort(names)
	s := scope{Namespace: r.namespace(), Namespaces: names}
	if r.Get("ns") == "" && len(names) > 0 && !slices.Contains(names, s.Namespace) {
		s.Namespace = names[0]
	}
	head, err := v.Ledger().Head(s.Namespace)
	s.Unknown = head == 0 && s.Namespace != statecore.DefaultNamespace
	return s, err
}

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
