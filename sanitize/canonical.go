package sanitize

import (
	"regexp"
	"slices"
)

// canonicalize removes all trace of how the stand-ins were found. One that was chosen
// beside private values echoes them: it was, say, the first to exceed one. Once
// nothing private is left, and only then, each moves to the first candidate that works.
func (s *search) canonicalize() {
	s.budget = moveBudget
	for moved := true; moved; {
		moved = s.moveEach(s.moveAlone) || s.moveEach(s.moveInPairs)
	}
	s.budget = moveBudget
	s.trimStandIns()
	s.budget = moveBudget
	s.renumber()
}

func (s *search) moveEach(move func(i int) bool) (moved bool) {
	for i := range s.slots {
		moved = move(i) || moved
	}
	return moved
}

func (s *search) moveAlone(i int) bool {
	current := s.values[i].String()
	for candidate := range s.candidates(i) {
		if candidate == current {
			break
		}
		if s.try(with(s.values, i, public(candidate))) {
			return true
		}
	}
	return false
}

// moveInPairs lets a later slot give way, so that it always ends.
func (s *search) moveInPairs(i int) bool {
	earlier := take(s.candidates(i), pairReach/2)
	if at := slices.Index(earlier, s.values[i].String()); at >= 0 {
		earlier = earlier[:at]
	}
	return !s.isLiteral(i) && s.tryPairs(i, earlier, i+1)
}

// trimStandIns drops the pieces that only private ones had made necessary.
func (s *search) trimStandIns() {
	for i, v := range s.values {
		if len(v) < 2 {
			continue
		}
		for _, unit := range []*regexp.Regexp{chunk, token} {
			var pieces value
			for _, text := range unit.FindAllString(s.values[i].String(), -1) {
				pieces = append(pieces, span{text: text})
			}
			s.keepNeeded(i, pieces)
		}
	}
}

var labelled = regexp.MustCompile(filler + `\d+`)

// renumber counts the stand-ins from 1, so that gaps say nothing of what was dropped.
func (s *search) renumber() {
	labels, values := map[string]string{}, make([]value, len(s.values))
	for i, v := range s.values {
		values[i] = public(labelled.ReplaceAllStringFunc(v.String(), func(label string) string {
			if labels[label] == "" {
				labels[label] = fresh(len(labels))
			}
			return labels[label]
		}))
	}
	s.try(values)
}
