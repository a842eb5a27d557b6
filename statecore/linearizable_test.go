package statecore_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore"
)

// A register is one object and the lease that may guard it.
type register struct {
	value, commit string
	owner         string
	token, issued int64
}

type request struct {
	op, value, assumed, owner string
	token                     int64
}

type response struct {
	ok            bool
	value, commit string
	token         int64
}

var registerModel = porcupine.Model{
	Init: func() any { return register{commit: statecore.Absent} },
	Step: func(state, input, output any) (bool, any) {
		s, in, out := state.(register), input.(request), output.(response)
		allowed := map[string]bool{
			"put": true, "swap": in.assumed == s.commit, "fenced": s.token != 0 && in.token == s.token,
			"acquire": s.token == 0 || s.owner == in.owner, "release": s.token != 0 && in.token == s.token && in.owner == s.owner,
		}[in.op]
		switch {
		case in.op == "get":
			return out.value == s.value && out.commit == s.commit, s
		case !allowed || !out.ok:
		case in.op == "acquire":
			allowed = out.token > s.issued
			s.owner, s.token, s.issued = in.owner, out.token, out.token
		case in.op == "release":
			s.owner, s.token = "", 0
		default:
			s.value, s.commit = in.value, out.commit
		}
		return allowed == out.ok, s
	},
}

func (n *node) perform(in request) (out response) {
	ctx, terms := n.t.Context(), statecore.Terms{}
	var err error
	switch in.op {
	case "get":
		o, err := n.Object(ctx, "default", "x")
		if errors.Is(err, statecore.ErrNotFound) {
			return response{commit: statecore.Absent}
		}
		testkit.OK(err)
		return response{value: o.Body.(string), commit: o.Commit}
	case "acquire":
		var lease statecore.Lease
		lease, err = n.Acquire(ctx, "default", "x", in.owner, time.Hour)
		out.token = lease.Token
	case "release":
		err = n.Release(ctx, "default", "x", in.owner, in.token)
	default:
		switch in.op {
		case "swap":
			terms.Assume = []statecore.Assumption{{IDs: []string{"x"}, Hash: in.assumed}}
		case "fenced":
			terms.Fence = &statecore.Fence{Key: "x", Token: in.token}
		}
		var rulings []statecore.Decision
		if rulings, err = n.try(terms, put("x", "body: "+in.value)); err == nil {
			out.commit = rulings[0].Object.Commit
		}
	}
	out.ok = err == nil
	return out
}

func TestWritesAndLeasesAreLinearizable(t *testing.T) {
	const clients, steps = 6, 150
	n := newNode(t)
	history := make([]porcupine.Operation, clients*steps)
	var clock atomic.Int64
	var running sync.WaitGroup
	for client := range clients {
		running.Go(func() {
			random, in := rand.New(rand.NewPCG(1, uint64(client))), request{owner: fmt.Sprint(client), assumed: statecore.Absent}
			for step := range steps {
				in.op = []string{"get", "get", "put", "swap", "swap", "fenced", "acquire", "release"}[random.IntN(8)]
				in.value = fmt.Sprint("v", client, "-", step)
				op := porcupine.Operation{ClientId: client, Input: in, Call: clock.Add(1)}
				out := n.perform(in)
				op.Output, op.Return = out, clock.Add(1)
				history[client*steps+step] = op
				if out.commit != "" {
					in.assumed = out.commit
				}
				in.token = max(in.token, out.token)
			}
		})
	}
	running.Wait()
	testkit.Equal(t, "linearizable", porcupine.CheckOperations(registerModel, history), true)

	// The model must be able to say no: here a read sees a value that nobody wrote.
	history = append(history, porcupine.Operation{Input: request{op: "get"}, Output: response{value: "?"}, Call: -2, Return: -1})
	testkit.Equal(t, "a doctored history", porcupine.CheckOperations(registerModel, history), false)
}
