package demo

import (
	"embed"

	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/statecore/event"
)

// toExplore has invented rules and runs that leave something to decide on each console.
//
//go:embed explore
var toExplore embed.FS

// A Console is the way in to one node that is left up.
type Console struct {
	Node string `json:"node"`
	// Data is its directory, for any other command.
	Data string `json:"data"`
	control.SignInLink
}

// furnishB gives B a run that A's next capsule will hit, an object's history, snapshots and a question.
func (s *story) furnishB() error {
	history, err := exampleRuns("explore/b-history.jsonl")
	if err == nil {
		_, err = control.Import.Call(s.ctx, s.b.Client, control.Batch{Runs: history})
	}
	if err != nil {
		return err
	}
	return s.work(s.b, "explore/b")
}

// furnishA publishes a second capsule, which B holds, and leaves a third as a draft.
func (s *story) furnishA() error {
	if err := s.work(s.a, "explore/a"); err != nil {
		return err
	}
	if _, err := s.a.draft(s.ctx, "coupon-ceiling", "A coupon takes off too much"); err != nil {
		return err
	}
	built, err := s.a.draft(s.ctx, "cancel-shipped", "An order is cancelled after it has shipped")
	if err == nil {
		_, err = control.Publish.Call(s.ctx, s.a.Client, control.Ref{CID: built.CID})
	}
	if err == nil {
		_, err = s.b.awaitVerdict(s.ctx, built.CID)
	}
	return err
}

// work gives a shop more rules, and has its agents go through more runs. Each write gets a snapshot.
func (s *story) work(at *shop, files string) error {
	if err := at.addRules(s.ctx, files+"-rules.yaml"); err != nil {
		return err
	}
	runs, err := exampleRuns(files + "-live.jsonl")
	if err != nil {
		return err
	}
	for _, run := range runs {
		for _, e := range run.Events {
			_, err := at.act(s.ctx, e)
			if err == nil && e.Op == event.Put {
				_, err = control.TakeSnapshot.Call(s.ctx, at.Client, control.NewSnapshot{})
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *story) openConsoles() (err error) {
	s.out.Line("\nThe nodes stay up, with a little more to look at. Each link signs in once, within five minutes.")
	for _, each := range []struct {
		*shop
		name, sight string
	}{
		{s.a, "A", "has a draft in its outbox"},
		{s.b, "B", "holds a capsule for review, and an agent waits for approval"},
		{s.c, "C", "shows why it rejected the capsule"},
	} {
		link, err := control.ConsoleLink.Call(s.ctx, each.Client, control.None{})
		if err != nil {
			return err
		}
		s.Consoles = append(s.Consoles, Console{each.name, each.dir, link})
		s.out.Line("\n%s %s.\n   %s\n   later: thymus ui --data %s", each.name, each.sight, link.URL, each.dir)
	}
	s.Start, err = control.ConsoleLink.Call(s.ctx, s.b.Client, control.None{})
	return err
}
