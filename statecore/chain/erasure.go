package chain

import (
	"cmp"
	"encoding/json"
	"slices"
)

// KindErasure is the kind of entry that accounts for missing payloads. Its own
// payload lists them under "erased", and so can never be erased itself.
const KindErasure = "erasure"

// A Span is the first and the last of some consecutive entries.
type Span = [2]int64

// Spans is a set of entries.
type Spans []Span

// With adds an entry that comes after all the others.
func (s Spans) With(seq int64) Spans {
	if last := len(s) - 1; last >= 0 && s[last][1] == seq-1 {
		s[last][1] = seq
		return s
	}
	return append(s, Span{seq, seq})
}

// Erased reports whether the payload and its salt are both gone.
func (e *Entry) Erased() bool { return len(e.Payload) == 0 && len(e.Salt) == 0 }

// erasures matches the payloads that are missing with the entries that say why.
type erasures struct{ missing, named Spans }

// note takes an entry that is whole in itself.
func (x *erasures) note(e *Entry) {
	var p struct{ Erased Spans }
	if e.Erased() {
		x.missing = x.missing.With(e.Seq)
	} else if e.Kind == KindErasure && json.Unmarshal(e.Payload, &p) == nil {
		for _, span := range p.Erased {
			// An erasure cannot give leave for what comes after it.
			x.named = append(x.named, Span{span[0], min(span[1], e.Seq-1)})
		}
	}
}

func (x *erasures) reportUnnamed(report func(seq int64, reason string)) {
	slices.SortFunc(x.named, func(a, b Span) int { return cmp.Compare(a[0], b[0]) })
	named := x.named
	for _, span := range x.missing {
		for seq := span[0]; span[0] <= seq && seq <= span[1]; {
			switch {
			case len(named) > 0 && named[0][1] < seq:
				named = named[1:]
			case len(named) > 0 && named[0][0] <= seq:
				seq = named[0][1] + 1
			default:
				report(seq, "its payload is missing, and no erasure names it")
				seq++
			}
		}
	}
}
