// Package fault gives errors a kind, by which a transport picks a status without knowing where they arose.
package fault

import (
	"errors"
	"fmt"
)

// ErrFinding is the kind of a refusal on the merits, as opposed to a failure to do the work.
var ErrFinding = errors.New("finding")

// New returns an error that is of a kind for [errors.Is], but does not repeat the kind's text.
func New(kind error, format string, args ...any) error {
	return &kinded{kind, fmt.Sprintf(format, args...)}
}

type kinded struct {
	kind error
	text string
}

func (e *kinded) Error() string { return e.text }
func (e *kinded) Unwrap() error { return e.kind }
