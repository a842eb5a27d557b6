package audit

import (
	"bufio"
	"cmp"
	"encoding/hex"
	"encoding/json"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/chain"
)

// maxCell keeps a cell within Excel's 32,767 UTF-16 units, whatever its characters.
const maxCell = 16_000

var columns = []string{"time", "ns", "seq", "kind", "who", "agent", "run", "op", "subject", "decision", "rule", "erased", "hash", "payload"}

// WriteCSV exports one namespace, or all if ns is empty, for reading in a
// spreadsheet. Cells are altered to make them safe, so it cannot be verified.
func WriteCSV(w io.Writer, v statecore.View, ns string) error {
	heads, err := v.Checkpoint(ns)
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(w, 64<<10)
	write := func(row []string) error {
		cells := make([]string, len(row))
		for i, text := range row {
			cells[i] = cell(text)
		}
		_, err := out.WriteString(strings.Join(cells, ",") + "\r\n")
		return err
	}
	if err := write(columns); err != nil {
		return err
	}
	if err := eachEntry(v, heads, func(e *chain.Entry) error { return write(rowOf(e)) }); err != nil {
		return err
	}
	return out.Flush()
}

func rowOf(e *chain.Entry) []string {
	var p struct {
		By, Run, Op, Kind, Key, Decision, Rule string
		Unjudged                               bool

		Event struct{ Agent, Run, Op, Tool, Type, ID, Role string }
	}
	_ = json.Unmarshal(e.Payload, &p) // each kind has only some of these, and the last cell shows the rest
	if p.Unjudged && p.Decision != "" {
		p.Decision = "unjudged"
	}
	subject := cmp.Or(p.Event.Tool, p.Event.Role, path(p.Event.Type, p.Event.ID), path(p.Kind, p.Key))
	return []string{
		time.Unix(0, e.Time).UTC().Format(time.RFC3339Nano), e.Namespace, strconv.FormatInt(e.Seq, 10), e.Kind,
		p.By, p.Event.Agent, cmp.Or(p.Event.Run, p.Run), cmp.Or(p.Event.Op, p.Op), subject, p.Decision, p.Rule,
		strconv.FormatBool(e.Erased()), hex.EncodeToString(e.Hash), string(e.Payload),
	}
}

func path(kind, name string) string {
	if kind == "" || name == "" {
		return kind + name
	}
	return kind + "/" + strings.TrimPrefix(name, "/")
}

// cell makes text one quoted line that no spreadsheet takes for a formula.
// encoding/csv quotes only where it must, and some importers also split at a semicolon.
func cell(text string) string {
	text = term.Clip(term.Safe(term.Clip(text, maxCell)), maxCell)
	if strings.IndexAny(strings.TrimLeft(text, " "), "=+-@＝＋－＠") == 0 {
		text = "'" + text
	}
	return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
}
