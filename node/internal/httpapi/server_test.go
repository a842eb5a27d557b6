package httpapi

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/operator/captoken"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

const (
	objects = "/v1/n/objects"
	put     = "POST " + objects
	query   = "POST /v1/n/query"
	gate    = "POST /v1/n/gate"
	lease   = "POST /v1/n/lease/"
	admin   = "/admin/namespaces/n/"

	operatorToken = "the-operator"
)

// A server is the routes on a store of their own.
type server struct {
	*api
	t    *testing.T
	url  string
	stop func()
}

func serve(t *testing.T, adjust ...func(*api)) *server { return serveDir(t, t.TempDir(), adjust...) }

func serveDir(t *testing.T, dir string, adjust ...func(*api)) *server {
	store, closing := testkit.Must(statecore.Create(dir)), make(chan struct{})
	service := control.NewService(store, capsule.NewKey(), immune.Settings{}, snapshot.Policy{})
	service.Node = &control.Serving{Closing: closing}
	a := newAPI(service, captoken.NewGuard(captoken.Keys{}, "", operatorToken), datadir.Dir(dir))
	for _, f := range adjust {
		f(a)
	}
	web := httptest.NewServer(a.handler())
	s := &server{api: a, t: t, url: web.URL, stop: sync.OnceFunc(func() {
		close(closing)
		web.Close()
		testkit.OK(store.Close())
	})}
	t.Cleanup(s.stop)
	return s
}

func (s *server) restart() *server {
	s.stop()
	return serveDir(s.t, string(s.dir))
}

func (s *server) addRule(yaml string) {
	testkit.OK(s.store.Update(s.t.Context(), func(tx *statecore.Tx) error {
		return tx.SetRule(statecore.Installed{Rule: testkit.Rule(yaml).Rule})
	}))
}

func (s *server) send(route string, body io.Reader, headers ...string) *http.Response {
	method, path, _ := strings.Cut(route, " ")
	req := testkit.Must(http.NewRequestWithContext(s.t.Context(), method, s.url+path, body))
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	return testkit.Must(http.DefaultClient.Do(req))
}

type reply struct {
	status int
	header http.Header
	body   string
}

func (s *server) do(route, body string, headers ...string) reply {
	resp := s.send(route, strings.NewReader(body), headers...)
	defer resp.Body.Close()
	return reply{resp.StatusCode, resp.Header, strings.TrimSpace(string(testkit.Must(io.ReadAll(resp.Body))))}
}

// expect checks an answer's status, and that its body holds want.
func (s *server) expect(route, body string, status int, want string, headers ...string) reply {
	s.t.Helper()
	r := s.do(route, body, headers...)
	if r.status != status || !strings.Contains(r.body, want) {
		s.t.Errorf("%s %.120s\n\tgave %d %.400s\n\twant %d with %s", route, body, r.status, r.body, status, want)
	}
	return r
}

// put writes an object of type t.
func (s *server) put(id, body string, more ...string) reply {
	s.t.Helper()
	return s.expect(put, object(id, body, more...), http.StatusOK, "")
}

func object(id, body string, more ...string) string {
	return fmt.Sprintf(`{"type":"t","id":%q,"body":%s}`, id, strings.Join(append([]string{body}, more...), ","))
}

// field returns a member of the answer as JSON, without a string's quotes.
func (r reply) field(name string) string {
	var fields map[string]json.RawMessage
	testkit.OK(json.Unmarshal([]byte(r.body), &fields))
	return strings.Trim(string(fields[name]), `"`)
}

func (r reply) ids() (ids []string) {
	var found []struct{ ID string }
	testkit.OK(json.Unmarshal([]byte(r.body), &found))
	for _, o := range found {
		ids = append(ids, o.ID)
	}
	return ids
}
