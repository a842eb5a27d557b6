package demo

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"time"

	"github.com/thymus-network/thymus/examples"
	"github.com/thymus-network/thymus/internal/base/worker"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/incident"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/rulebook"
	"github.com/thymus-network/thymus/node"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

const pollPause = 5 * time.Millisecond

// A shop is a running node, and its operator's connection to it.
type shop struct {
	dir  string
	node *node.Node
	*control.Client
}

// open starts a node with its example history, connected to and trusting friends.
func (s *story) open(name string, friends ...*shop) (_ *shop, err error) {
	config := node.Config{Dir: filepath.Join(s.dir, name), Listen: "127.0.0.1:0"}
	for _, friend := range friends {
		config.Peers = append(config.Peers, friend.node.Addrs()...)
	}
	opened := &shop{dir: config.Dir}
	if opened.node, err = node.Start(s.ctx, config); err != nil {
		return nil, err
	}
	if opened.Client, err = control.Connect(s.ctx, datadir.Dir(config.Dir), control.Fail); err != nil {
		return opened, err
	}
	for _, friend := range friends {
		signer := control.Signer{ID: friend.node.ID(), Name: "shop " + strings.ToUpper(filepath.Base(friend.dir))}
		if _, err := control.Trust.Call(s.ctx, opened.Client, signer); err != nil {
			return opened, err
		}
	}
	history, err := exampleRuns(name + "-history.jsonl")
	if err == nil {
		_, err = control.Import.Call(s.ctx, opened.Client, control.Batch{Runs: history})
	}
	return opened, err
}

func (s *shop) close() error {
	if s == nil {
		return nil
	}
	return s.node.Close()
}

func readExample(file string) ([]byte, error) {
	if strings.HasPrefix(file, "explore/") {
		return toExplore.ReadFile(file)
	}
	return examples.Refunds.ReadFile("refunds/" + file)
}

func exampleRuns(file string) (runs []event.Run, _ error) {
	data, err := readExample(file)
	if err != nil {
		return nil, err
	}
	for run, err := range repro.Decode(file, bytes.NewReader(data)) {
		if err != nil {
			return nil, err
		}
		runs = append(runs, run)
	}
	return runs, nil
}

func (s *shop) addRules(ctx context.Context, file string) error {
	data, err := readExample(file)
	if err != nil {
		return err
	}
	programs, err := rules.Parse(file, data)
	var added rulebook.NewRules
	for _, p := range programs {
		added.Rules = append(added.Rules, p.Rule)
	}
	if err == nil {
		_, err = control.AddRules.Call(ctx, s.Client, added)
	}
	return err
}

func (s *shop) draft(ctx context.Context, rule, title string) (incident.Built, error) {
	return control.Build.Call(ctx, s.Client, incident.DraftRequest{Violation: rule, Title: title})
}

func (s *shop) awaitPeers(ctx context.Context, n int) error {
	for {
		if id, err := control.Identify.Call(ctx, s.Client, control.None{}); id.Peers >= n || err != nil {
			return err
		}
		worker.Sleep(ctx, pollPause)
	}
}

func (s *shop) awaitVerdict(ctx context.Context, cid string) (registry.Stored, error) {
	for {
		stored, err := control.ShowCapsule.Call(ctx, s.Client, control.Ref{CID: cid})
		if stored.Report != nil || err != nil && !errors.Is(err, statecore.ErrNotFound) {
			return stored, err
		}
		worker.Sleep(ctx, pollPause)
	}
}

// An answer is the gate's.
type answer struct {
	ID       string
	Decision rules.Action
	Message  string
}

// act does what an agent does: it asks the gate, and reports how an allowed call went.
func (s *shop) act(ctx context.Context, e event.Event) (a answer, _ error) {
	asked := e
	asked.Result, asked.Returned, asked.Error = nil, false, ""
	if err := s.post(ctx, "gate", asked, &a); err != nil || a.Decision.Stops() || e.Status() == event.Pending {
		return a, err
	}
	return a, s.post(ctx, "gate/"+a.ID+"/result", map[string]any{"result": e.Result, "error": e.Error}, new(any))
}

func (s *shop) post(ctx context.Context, route string, body, into any) error {
	data, err := json.Marshal(body)
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, s.node.API()+"/v1/default/"+route, bytes.NewReader(data))
	if err != nil {
		return err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("the gate answered %s", resp.Status)
	}
	return json.NewDecoder(resp.Body).Decode(into)
}
