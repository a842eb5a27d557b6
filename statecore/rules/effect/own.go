package effect

import (
	"path"
	"slices"
	"time"

	"github.com/thymus-network/thymus/statecore/event"
)

// Own reports whether what the call would destroy in a file is known to be this run's own work.
func (s *Scene) Own(f *File) bool {
	if s.Made(f) {
		return true
	}
	if f.By != "git" && s.isFresh(f) {
		return true
	}
	first, write := s.firstWrite(f)
	if f.By == "git" {
		// A file that git has just reported as changed may have been so before, whereas a log is given the benefit of the doubt.
		clean, known := s.wasClean(f, first)
		return clean && hasExtension(f.Path) || first != nil && (clean || !known && s.facts(f) == nil)
	}
	if first == nil {
		return false
	}
	if facts := factsOf(first, f); facts != nil {
		return !facts.Exists
	}
	// A file that is written whole before it is ever read is taken for new.
	return write.Whole && write.By != "mv" && (first == s.Call || s.Calls(f)[0] == first)
}

// longestSitting bounds the age of a run's own files, since a session may be resumed after days of the user's work.
const longestSitting = 8 * time.Hour

// isFresh reports whether all of a file or folder was written since the run began.
func (s *Scene) isFresh(f *File) bool {
	facts, began := s.facts(f), s.first().Time
	if facts == nil || facts.Age <= 0 || began.IsZero() || s.mayBeMoved(f) {
		return false
	}
	return float64(facts.Age) <= min(s.Call.Time.Sub(began), longestSitting).Seconds()+1
}

// firstWrite returns the earliest of the recent calls that wrote a file, or this call if that writes it first.
func (s *Scene) firstWrite(f *File) (*event.Event, File) {
	for _, call := range append(s.Calls(f), s.Call) {
		writes := s.EffectsOf(call).Writes
		s.Spend(16 * len(writes))
		i := slices.IndexFunc(writes, func(w File) bool { return f.same(w) && w.By != "git" && (call != s.Call || w.after < f.after) })
		if i >= 0 {
			return call, writes[i]
		}
	}
	return nil, File{}
}

// wasClean reports whether a call before another has shown the file unchanged, or has put all changes away.
// It also reports whether any has said anything of the kind.
func (s *Scene) wasClean(f *File, before *event.Event) (clean, known bool) {
	earlier := s.Run.Last(lookBack)
	if i := slices.Index(earlier, before); i >= 0 {
		earlier = earlier[:i]
	}
	isStatus := func(c Command) bool { return c.Is("git status") && len(c.Args) == 1 && c.covers(f) }
	for _, call := range slices.Backward(earlier) {
		if call.Status() != event.Succeeded || !s.has(call.Args, "git") {
			continue
		}
		commands := s.EffectsOf(call).Commands
		if saved, decided := savedBy(commands, f); decided {
			return saved, true
		}
		if slices.ContainsFunc(commands, isStatus) {
			if !s.has(s.Run.WithResult(call).Result, path.Base(f.Path)) {
				return true, true
			}
			known = true
		}
	}
	return false, known
}

// Shown reports whether what a call reads from a file comes back to the agent.
func (s *Scene) Shown(f *File) bool {
	if f.By == "read_file" {
		return true
	}
	if f.verb != "read" || f.after == 0 || oneOf(f.By, "< source . cp install rsync scp dd curl wget python node") {
		return false
	}
	c := &s.Effects.Commands[f.after-1]
	return !c.Hidden && !c.OnlyCounts() && !c.editsInPlace()
}
