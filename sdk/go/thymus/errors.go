package thymus

import (
	"errors"
	"net/http"
	"strings"
)

// Errors to test for with errors.Is.
var (
	// ErrUnavailable means that the node did not answer, on any try. A write may or may not have happened.
	ErrUnavailable = errors.New("the Thymus node does not answer")
	// ErrNotFound means that there is no such object.
	ErrNotFound = errors.New("not found")
	// ErrConflict means that a lease is another's, or is no longer in force.
	ErrConflict = errors.New("conflict")
)

// A RefusedError is a request that the node turned down.
type RefusedError struct {
	Status  int
	Message string
}

func (e *RefusedError) Error() string { return "thymus: " + e.Message }

// Is matches the errors above by status.
func (e *RefusedError) Is(target error) bool {
	switch e.Status {
	case http.StatusNotFound:
		return target == ErrNotFound
	case http.StatusConflict:
		return target == ErrConflict
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return target == ErrUnavailable
	}
	return false
}

// A DeniedError is a call or a write that a rule or a person stopped. Its text is meant for the model.
type DeniedError struct{ Decision }

func (e *DeniedError) Error() string {
	if e.Action == Ask {
		return "Nobody has approved this yet. " + e.Message
	}
	return e.Message
}

// An InvariantError is a write that broke the namespace's invariants.
type InvariantError struct{ Violations []string }

func (e *InvariantError) Error() string { return strings.Join(e.Violations, "; ") }

// A StaleError is a write whose assumed state has changed. Read it again.
type StaleError struct{ Changed []string }

func (e *StaleError) Error() string {
	return "assumed state has changed: " + strings.Join(e.Changed, ", ")
}

// A refusal is the body of an answer other than success.
type refusal struct {
	Decision
	Error      string
	Violations []string
	Changed    []struct{ ID string }
}

func (r refusal) err(status int) error {
	switch r.Error {
	case "stale_state":
		stale := new(StaleError)
		for _, change := range r.Changed {
			stale.Changed = append(stale.Changed, change.ID)
		}
		return stale
	case "invariant_violation":
		return &InvariantError{r.Violations}
	case "rule_violation":
		return &DeniedError{r.Decision}
	}
	return &RefusedError{status, r.Error}
}

func ignore(target, err error) error {
	if errors.Is(err, target) {
		return nil
	}
	return err
}
