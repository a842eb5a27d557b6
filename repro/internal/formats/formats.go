// Package formats turns a stream of recorded agent activity into runs. A
// scanner cuts the stream into JSON records, the keys of the first telling one
// choose the format, and that format's reader does the rest.
//
// To add a format, write its reader in a file format_NAME.go, and give it a row in [known].
package formats

import (
	"github.com/thymus-network/thymus/statecore/event"
)

type format struct {
	name      string
	keys      []string // a record that has these, and all of no earlier format's, is in this one
	newReader func() reader
	tolerance
}

// A tolerance is what may be skipped in a format. Files that other programs
// append to are read while they grow, and gain kinds of record with each release.
type tolerance int

const (
	strict   tolerance = iota
	growing            // unknown records, and a last one that is half written
	anyLines           // the same, and damaged lines anywhere
)

// A reader turns one stream's records into runs.
type reader interface {
	// add returns the runs that a record completes. They count even if there is an error too.
	add(record) ([]event.Run, error)
	finish() []event.Run
}

var known = []format{
	{"native events", []string{"op"}, newNative, strict},
	{"tau-bench", []string{"task_id", "traj"}, runPerRecord(tauRun), strict},
	{"tau2-bench", []string{"task_id", "messages"}, runPerRecord(tau2Run), strict},
	{"AgentDojo", []string{"user_task_id", "messages"}, runPerRecord(dojoRun), strict},
	{"State OS bundles", []string{"schemaversion", "format", "run"}, runPerRecord(bundleRun), strict},
	{"mini-swe-agent", []string{"trajectory_format", "messages"}, runPerRecord(miniRun), strict},
	{"conversations", []string{"messages"}, newConversations, growing},
	{"message lists", []string{"role"}, newMessageList, growing},
	{"Responses items", []string{"type", "call_id"}, newMessageList, growing},
	{"Claude Code", []string{"type", "message"}, newClaudeCode, anyLines},
	{"Codex", []string{"type", "payload"}, newCodex, anyLines},
	{"OTLP", []string{"resourcespans"}, newSpans, growing},
	{"span lists", []string{"spans"}, newSpans, growing},
	{"spans", []string{"attributes", "name"}, newSpans, growing},
}

// runPerRecord makes the reader of a format in which each record is a whole run.
func runPerRecord(convert wholeRuns) func() reader { return func() reader { return convert } }

type wholeRuns func(record) (event.Run, error)

func (convert wholeRuns) add(rec record) ([]event.Run, error) {
	run, err := convert(rec)
	if err != nil {
		return nil, err
	}
	return []event.Run{run}, nil
}

func (wholeRuns) finish() []event.Run { return nil }
