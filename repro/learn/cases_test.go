package learn

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/repro/ruletest"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// A story is a failure retold from a bug report, with its healthy look-alikes.
type story struct {
	Failing []event.Event
	Healthy [][]event.Event
}

func parseStory(text string) (s story) {
	testkit.OK(json.Unmarshal([]byte(text), &s))
	return s
}

func (s story) candidates(t *testing.T) []Candidate {
	var history []event.Run
	for i, events := range s.Healthy {
		history = append(history, event.Run{Name: fmt.Sprint("healthy ", i), Outcome: event.OK, Events: events})
	}
	failing := event.Run{Name: "failing", Outcome: event.Failed, Events: s.Failing}
	return testkit.Must(FromIncident(t.Context(), Incident{failing, LastAction(failing)}, history, nil))
}

// solvedBy reports whether r stops the last event of the failure and nothing healthy.
func (s story) solvedBy(r rules.Rule) bool {
	p := testkit.Must(rules.Compile(r))
	for _, events := range s.Healthy {
		if (ruletest.Example{Events: events}).Check(p) != nil {
			return false
		}
	}
	return ruletest.Example{Failing: true, Events: s.Failing}.Check(p) == nil
}

var (
	invented = regexp.MustCompile(`\b(harbour|dusk|calendar|launch|planner|writer|tester|metric|cycling|solder|motion|` +
		`colors|pulse|styles|vendor|inv|ph|` +
		`cart|review|pricing|stage|kettle|build|retry|plan|search|rank|draft|heat|pump|thread|small|[twxcsea]\d)\b`)
	inventedNumber = regexp.MustCompile(`\b(18400|207|208|600|86400|412)\b`)
)

// retold changes the invented values of a story, the same one always alike.
func retold(text string, seed uint64) string {
	random, standIns := rand.New(rand.NewPCG(seed, 0)), map[string]string{}
	text = invented.ReplaceAllStringFunc(text, func(word string) string {
		for len(standIns[word]) < 6 {
			standIns[word] += string(rune('a' + random.IntN(26)))
		}
		return standIns[word]
	})
	factor := 2 + random.IntN(5)
	text = inventedNumber.ReplaceAllStringFunc(text, func(digits string) string {
		return fmt.Sprint(int(testkit.Must(json.Number(digits).Int64())) * factor)
	})
	return strings.ReplaceAll(text, "2026-03-02", fmt.Sprintf("2031-07-%02d", 1+random.IntN(28)))
}

// Run with -v, this prints the figures in docs/results.md.
func TestIncidentSolvesTheCases(t *testing.T) {
	files := testkit.Must(filepath.Glob("../../examples/cases/*.json"))
	testkit.Equal(t, "cases", len(files), 14)
	for _, file := range files {
		text := string(testkit.Must(os.ReadFile(file)))
		tellings := []story{parseStory(text), parseStory(retold(text, 1)), parseStory(retold(text, 2))}
		for i, told := range tellings {
			offered := told.candidates(t)
			// The rule must also hold for the tellings that it was not learned from.
			rank := slices.IndexFunc(offered, func(c Candidate) bool {
				return !slices.ContainsFunc(tellings, func(other story) bool { return !other.solvedBy(c.Rule) })
			})
			if rank < 0 || rank >= 3 {
				t.Errorf("%s, telling %d: no solution among the first three of %v", filepath.Base(file), i, offered)
			} else if i == 0 {
				t.Logf("%s: candidate %d: %s", filepath.Base(file), rank+1, offered[rank].Summary)
			}
		}
	}
}
