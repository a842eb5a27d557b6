package grpcapi

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/proto"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/operator/captoken"
	pb "github.com/thymus-network/thymus/proto/agentstate/v1"
	"github.com/thymus-network/thymus/statecore"
)

const (
	maxAnswer = 64 << 20 // bytes; a query's answer is one message, with no cursor
	queryPage = 100      // objects read between checks of the answer's size
)

func (s *service) Query(ctx context.Context, req *pb.QueryRequest) (_ *pb.QueryResponse, err error) {
	defer s.coded(&err)
	if ctx, err = s.admit(ctx, captoken.Need{Namespace: req.Ns, Verb: captoken.Query}); err != nil {
		return nil, err
	}
	q := statecore.Query{Limit: new(queryPage)}
	if req.TagJson != "" && jsonv.Unmarshal([]byte(req.TagJson), &q.Tags) != nil {
		return nil, badField("tag_json", errors.New(`write an object of strings, like {"team": "x"}`))
	}
	if q.Equals, err = parseEquals(req.Jsonpath); err != nil {
		return nil, badField("jsonpath", err)
	}
	if err := s.store.NoteRead(ctx, req.Ns, map[string]any{"op": "query", "tags": q.Tags, "equals": q.Equals}); err != nil {
		return nil, err
	}
	return statecore.Read(ctx, s.store, func(v statecore.View) (*pb.QueryResponse, error) { return allPages(v, req.Ns, q) })
}

func allPages(v statecore.View, ns string, q statecore.Query) (*pb.QueryResponse, error) {
	answer, size := &pb.QueryResponse{}, 0
	for {
		page, next, err := v.Query(ns, q)
		if err != nil {
			return nil, err
		}
		for _, o := range page {
			m := message(&o)
			size += proto.Size(m)
			if size > maxAnswer {
				return nil, connect.NewError(connect.CodeResourceExhausted,
					fmt.Errorf("the answer is larger than the limit of %d MiB; narrow the query, or page through it over HTTP", maxAnswer>>20))
			}
			answer.Objects = append(answer.Objects, m)
		}
		q.After = next
		if next == "" {
			return answer, nil
		}
	}
}

// parseEquals reads {"$.a": 1}, the HTTP API's {"equals": {"$.a": 1}}, or $.a == 1.
func parseEquals(filter string) (map[string]any, error) {
	filter = strings.TrimSpace(filter)
	if filter == "" {
		return nil, nil
	}
	if path, value, found := strings.Cut(filter, "=="); found && filter[0] == '$' {
		v, err := jsonv.Decode([]byte(value))
		return map[string]any{strings.TrimSpace(path): v}, err
	}
	v, _ := jsonv.Embedded(filter)
	equals, ok := v.(map[string]any)
	if !ok {
		return nil, errors.New(`write $.status == "done", or {"$.status": "done"}`)
	}
	if inner, ok := equals["equals"].(map[string]any); ok && len(equals) == 1 {
		return inner, nil
	}
	return equals, nil
}
