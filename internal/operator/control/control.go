// Package control is all that an operator can do to a node. Each operation is
// written once: a running node serves it over HTTP, and when none is running, a
// [Client] opens the store and calls it directly.
package control

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/alerts"
	"github.com/thymus-network/thymus/internal/archive/upkeep"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/config/settings"
	"github.com/thymus-network/thymus/internal/incident"
	"github.com/thymus-network/thymus/internal/operator/captoken"
	"github.com/thymus-network/thymus/internal/operator/fleet"
	"github.com/thymus-network/thymus/internal/operator/httpx"
	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/actor"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

// Prefix starts the path of every operator route.
const Prefix = "/operator/v1/"

// MaxRequest has room for a batch of imported runs.
const MaxRequest = 1 << 30

// A Service is what operations act on.
type Service struct {
	*immune.System
	Upkeep *upkeep.Keeper
	Desk   *fleet.Desk
	// Metrics has the figures of whatever registers its own there.
	Metrics *prometheus.Registry
	Node    *Serving // nil if no node is running

	// ObserveGate, if set, is told how long a call from a hook or the proxy took to judge.
	ObserveGate func(by string, took time.Duration)

	scanned *incident.Scanned
	// followsRelease is set once the packs are known to be this release's.
	followsRelease atomic.Bool
	watching       sync.Mutex
	watcher        *alerts.Watcher
}

// NewService puts together all of a node that needs no network, around the store in its data directory.
func NewService(store *statecore.Store, key *capsule.Key, cycle immune.Settings, snapshots snapshot.Policy) *Service {
	s := &Service{System: immune.New(store, key, cycle), Metrics: prometheus.NewRegistry(), scanned: incident.NewScanned()}
	s.watcher = alerts.NewWatcher(store)
	s.Keyring = datadir.Secrets{Files: store.Files()}
	s.Desk = fleet.New(s.System, s.dir())
	s.Upkeep = upkeep.New(store, s.Registry.Key, snapshots, s.Metrics)
	return s
}

func (s *Service) dir() datadir.Dir { return datadir.Dir(s.Store.Dir()) }

func CycleSettings(s *settings.Settings) immune.Settings {
	policy := registry.Policy{
		Quorum: s.Quorum, Attest: s.Attest, DailyEnforcements: s.DailyEnforcements, StormRuns: s.StormRuns,
		StrangerBytes: int64(s.StrangerMiB) << 20, StrangerRules: s.StrangerRules,
	}
	for _, id := range s.SignOff {
		policy.SignOff = append(policy.SignOff, capsule.ID(id))
	}
	return immune.Settings{
		MinEvents: s.MinEvents, RetestBudget: s.RetestBudget, LocalTests: s.LocalTests,
		AutoPublish: s.AutoPublish, PublishTo: s.PublishTo, Policy: policy,
	}
}

// Serving is the part of a running node that operations can see.
type Serving struct {
	Addresses
	Network  Peering
	Sessions *captoken.Sessions
	Settings *settings.Report // nil if another program has started the node
	Server   *ledger.Server   // nil if the ledger is in a file
	Closing  <-chan struct{}
	// OnDemand is set if a hook has started the node, which then has no API and may end at any time.
	OnDemand bool
}

// unattended reports whether no node can be counted on to do later what an operation leaves undone.
func (s *Service) unattended() bool { return s.Node == nil || s.Node.OnDemand }

// Addresses are where one process serves.
type Addresses struct {
	API  string
	GRPC string // empty if it is off
}

type throughKey struct{}

// Through says that a request has come by way of another of the node's processes.
func Through(ctx context.Context, process Addresses) context.Context {
	return context.WithValue(ctx, throughKey{}, process)
}

// reachedAt returns the addresses that are of use to whoever has sent a request.
func (n *Serving) reachedAt(ctx context.Context) Addresses {
	through, _ := ctx.Value(throughKey{}).(Addresses)
	return cmp.Or(through, n.Addresses)
}

func (n *Serving) UntilClosing(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		select {
		case <-n.Closing:
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}

type None struct{}

// An Op is one operation: POST Prefix+name, with In and Out as JSON.
type Op[In, Out any] struct {
	name string
	do   work[In, Out]
}

type work[In, Out any] = func(*Service, context.Context, In) (Out, error)

// reading makes an operation of a query that takes no input.
func reading[Out any](read func(statecore.View) (Out, error)) work[None, Out] {
	return func(s *Service, ctx context.Context, _ None) (Out, error) { return statecore.Read(ctx, s.Store, read) }
}

func querying[In, Out any](query func(context.Context, statecore.View, In) (Out, error)) work[In, Out] {
	return func(s *Service, ctx context.Context, in In) (Out, error) {
		return statecore.Read(ctx, s.Store, func(v statecore.View) (Out, error) { return query(ctx, v, in) })
	}
}

func listing[Out any](list func(*registry.Registry, context.Context) (Out, error)) work[None, Out] {
	return func(s *Service, ctx context.Context, _ None) (Out, error) { return list(s.Registry, ctx) }
}

func onSystem[In, Out any](do func(context.Context, *immune.System, In) (Out, error)) work[In, Out] {
	return func(s *Service, ctx context.Context, in In) (Out, error) { return do(ctx, s.System, in) }
}

// routes gains the operations as they are defined.
var routes = map[string]func(*Service, http.ResponseWriter, *http.Request) error{
	"GET " + Prefix + alertStream: (*Service).streamAlerts,
	"GET " + Prefix + exportRoute: (*Service).streamExport,
}

func Routes() []string { return jsonv.Keys(routes) }

var types = map[string][2]reflect.Type{}

// Types returns what a route takes and gives as JSON, or nil if it is no operation.
func Types(route string) (in, out reflect.Type) { return types[route][0], types[route][1] }

func define[In, Out any](name string, do work[In, Out]) Op[In, Out] {
	do = settleAfter(do)
	types["POST "+Prefix+name] = [2]reflect.Type{reflect.TypeFor[In](), reflect.TypeFor[Out]()}
	routes["POST "+Prefix+name] = func(s *Service, w http.ResponseWriter, r *http.Request) error {
		var in In
		body, err := httpx.Body(w, r, MaxRequest)
		if err != nil {
			return err
		}
		if err := jsonv.Unmarshal(body, &in); err != nil && len(body) > 0 {
			return httpx.BadRequest(fmt.Errorf("the body: %w", err))
		}
		out, err := do(s, r.Context(), in)
		if err != nil {
			return err
		}
		return httpx.Write(w, http.StatusOK, Plain(out))
	}
	return Op[In, Out]{name: name, do: do}
}

// Handler serves the operations, the alert stream and the export. It checks no token: see [Authorize].
func (s *Service) Handler() http.Handler {
	mux := http.NewServeMux()
	for pattern, serve := range routes {
		mux.Handle(pattern, httpx.Handler(func(w http.ResponseWriter, r *http.Request) error { return serve(s, w, r) }))
	}
	return mux
}

// FromAgent reports whether a request under [Prefix] is for an operation of hooks and proxies.
func FromAgent(r *http.Request) bool { return agentPaths[r.URL.EscapedPath()] }

// Authorize checks the token of a request under [Prefix], and returns the request to serve.
func Authorize(guard *captoken.Guard, r *http.Request) (*http.Request, error) {
	authorization := r.Header.Get("Authorization")
	if FromAgent(r) {
		return r, guard.CheckLocalAgent(authorization)
	}
	return r.WithContext(actor.With(r.Context(), actor.Operator)), guard.CheckOperator(authorization)
}

// Plain returns an answer in the form that scripts can count on: each list and
// map is there even when it is empty, and each time is in UTC. What an agent
// sent stays as it is, and so does the original.
func Plain[T any](answer T) T {
	top := reflect.ValueOf(&answer).Elem()
	if top.Kind() != reflect.Interface {
		makePlain(top)
	} else if !top.IsNil() {
		top.Set(plainCopy(top.Elem()))
	}
	return answer
}

func plainCopy(v reflect.Value) reflect.Value {
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	makePlain(copied)
	return copied
}

// makePlain changes v itself, and copies whatever v points to.
func makePlain(v reflect.Value) {
	switch t := v.Type(); {
	case t == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(v.Interface().(time.Time).UTC()))
	case t.Implements(reflect.TypeFor[json.Marshaler]()):
	case t.Kind() == reflect.Struct:
		for field, member := range v.Fields() {
			if (field.IsExported() || field.Anonymous && field.Type.Kind() == reflect.Struct) && !leftOut(field, member) {
				makePlain(member)
			}
		}
	case t.Kind() == reflect.Pointer && !v.IsNil():
		v.Set(plainCopy(v.Elem()).Addr())
	case t.Kind() == reflect.Slice && t.Elem().Kind() != reflect.Uint8:
		copied := reflect.MakeSlice(t, v.Len(), v.Len())
		for i := range reflect.Copy(copied, v) {
			makePlain(copied.Index(i))
		}
		v.Set(copied)
	case t.Kind() == reflect.Map:
		copied := reflect.MakeMapWithSize(t, v.Len())
		for key, member := range v.Seq2() {
			copied.SetMapIndex(key, plainCopy(member))
		}
		v.Set(copied)
	}
}

func leftOut(field reflect.StructField, member reflect.Value) bool {
	tag := field.Tag.Get("json")
	return tag == "-" || strings.Contains(tag, ",omit") && member.IsZero()
}
