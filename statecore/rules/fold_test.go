package rules

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/thymus-network/thymus/internal/testkit/property"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules/internal/dialect"
)

func (o *Outline) addCall(seq int64, tool string) {
	call := event.Event{Op: event.Call, Tool: tool, CallID: fmt.Sprint(seq), Gate: event.GateRecord{Seq: seq}}
	o.Add(call, Decision{Action: Allow, Event: call})
}

func (o *Outline) addResult(seq, answers int64, failure string) {
	result := event.Event{Op: event.Result, Returned: true, Error: failure, Gate: event.GateRecord{Seq: seq, Answers: answers}}
	o.Add(result, Decision{Action: Allow, Event: result})
}

func (o *Outline) callsOf(tool string) []int32 {
	return o.Trail(nil, nil).calls(dialect.Lookup{Tools: []string{tool}}, nil)
}

func TestFoldingChangesNothing(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		var plain, folded Outline
		seqs := []int64{0}
		for range rapid.IntRange(1, 80).Draw(t, "events") {
			seq := seqs[len(seqs)-1] + rapid.Int64Range(1, 1<<40).Draw(t, "gap")
			tool := fmt.Sprint("tool", rapid.IntRange(0, 40).Draw(t, "tool"))
			answers, failure := rapid.SampledFrom(seqs).Draw(t, "answers"), rapid.SampledFrom([]string{"", "no"}).Draw(t, "error")
			isCall := rapid.Bool().Draw(t, "call")
			for _, o := range []*Outline{&plain, &folded} {
				if isCall {
					o.addCall(seq, tool)
				} else {
					o.addResult(seq, answers, failure)
				}
			}
			seqs = append(seqs, seq)
			for _, asked := range []string{"*", tool} {
				folded.Fold()
				if got, want := folded.callsOf(asked), plain.callsOf(asked); !slices.Equal(got, want) {
					t.Fatalf("the calls of %s are %v, want %v", asked, got, want)
				}
			}
			folded.Fold()
		}
		if got, want := folded.soFar(), plain.soFar(); !slices.Equal(got, want) {
			t.Fatalf("the steps are %v, want %v", got, want)
		}
	})
}

func TestARestingRunTakesAFewBytesForEachCall(t *testing.T) {
	const calls, otherEntries = 5000, 2000
	var o Outline
	for n := range int64(calls) {
		seq := 1 + n*otherEntries
		o.addCall(seq, "Bash")
		o.addResult(seq+20, seq, "")
	}
	o.callsOf("*")
	o.Fold()
	if size := o.Size(); size > 8*calls {
		t.Errorf("%d calls take %d bytes", calls, size)
	}
}
