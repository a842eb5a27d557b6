package mcpserver

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

const (
	defaultPage = 20
	largestPage = 100
)

func (s *Server) addState(server *mcp.Server) {
	add(server, "get_state", reads, "Read an object from the state that agents share.", s.getState)
	add(server, "query_state", reads, "List objects from the shared state, by tags or values.", s.queryState)
	add(server, "put_state", replaces, "Create an object in the shared state, or replace the whole of it.", s.putState)
	add(server, "delete_state", replaces, "Remove an object from the shared state. Its history stays.", s.deleteState)
}

type object struct {
	ID     string            `json:"id"`
	Type   string            `json:"type"`
	Body   any               `json:"body"`
	Tags   map[string]string `json:"tags,omitempty"`
	Commit string            `json:"commit"`
}

func shown(o statecore.Object) object { return object{o.ID, o.Type, o.Body, o.Tags, o.Commit} }

type getInput struct {
	ID string `json:"id"`
}

func (s *Server) getState(ctx context.Context, in getInput) (any, error) {
	if in.ID == "" {
		return nil, errors.New("give the object's id")
	}
	page, err := control.ReadState.Over(ctx, s.Link, control.Reading{Namespace: s.Namespace, ID: in.ID})
	if err != nil {
		return nil, err
	}
	return shown(page.Objects[0]), nil
}

type queryInput struct {
	Tags   map[string]string `json:"tags,omitempty"`
	Equals map[string]any    `json:"equals,omitempty" jsonschema:"values that the body must have, by JSONPath such as $.status"`
	Limit  int               `json:"limit,omitempty" jsonschema:"at most 100; by default 20"`
	Cursor string            `json:"cursor,omitempty" jsonschema:"from the page before"`
}

type objects struct {
	Objects []object `json:"objects"`
	Cursor  string   `json:"cursor,omitempty"`
}

func (s *Server) queryState(ctx context.Context, in queryInput) (any, error) {
	if in.Limit < 0 || in.Limit > largestPage {
		return nil, fmt.Errorf("the limit must be from 1 to %d", largestPage)
	}
	page, err := control.ReadState.Over(ctx, s.Link, control.Reading{
		Namespace: s.Namespace, Tags: in.Tags, Equals: in.Equals, Limit: cmp.Or(in.Limit, defaultPage), Cursor: in.Cursor,
	})
	found := objects{Objects: []object{}, Cursor: page.Cursor}
	for _, o := range page.Objects {
		found.Objects = append(found.Objects, shown(o))
	}
	return found, err
}

type putInput struct {
	Type string            `json:"type" jsonschema:"the kind of object, such as task"`
	ID   string            `json:"id"`
	Body map[string]any    `json:"body"`
	Tags map[string]string `json:"tags,omitempty"`

	IfCommit string `json:"if_commit,omitempty" jsonschema:"the commit you read, or 'absent' for a new object; fails if that has changed"`
}

func (s *Server) putState(ctx context.Context, in putInput) (any, error) {
	return s.write(ctx, control.Writing{Op: event.Put, Type: in.Type, ID: in.ID, Body: in.Body, Tags: in.Tags, IfCommit: in.IfCommit})
}

type deleteInput struct {
	ID       string `json:"id"`
	IfCommit string `json:"if_commit,omitempty" jsonschema:"the commit that you read; the delete fails if that has changed"`
}

func (s *Server) deleteState(ctx context.Context, in deleteInput) (any, error) {
	return s.write(ctx, control.Writing{Op: event.Delete, ID: in.ID, IfCommit: in.IfCommit})
}

func (s *Server) write(ctx context.Context, w control.Writing) (any, error) {
	w.Namespace, w.Run, w.Key = s.Namespace, s.Run, rand.Text()
	written, err := control.WriteState.Over(ctx, s.Link, w)
	switch {
	case err != nil:
		return nil, err
	case written.Action == rules.Ask:
		return nil, fmt.Errorf("held as request %d, and takes effect if a person approves it; do not send it again: %s",
			written.Seq, written.Message)
	case written.Action.Stops():
		return nil, fmt.Errorf("refused: %s", written.Message)
	case written.Object != nil:
		return shown(*written.Object), nil
	}
	return map[string]any{"deleted": w.ID}, nil
}
