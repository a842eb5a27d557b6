package thymus

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"time"
)

// A PendingError is a call that waits for a person. With its Ticket, any process can
// resume it. It is also a [DeniedError], and its text is meant for the model.
type PendingError struct {
	*DeniedError
	Ticket string
}

func (e *PendingError) Unwrap() error { return e.DeniedError }

// A ticket names a held call. All the clients write it alike.
type ticket struct {
	Version int    `json:"version"`
	Run     string `json:"run"`
	CallID  string `json:"call_id"`
	Tool    string `json:"tool"`
	ID      string `json:"id"` // the question's, at the gate
}

func pending(call Call, d Decision) error {
	text, _ := json.Marshal(ticket{1, call.Run, call.CallID, call.Tool, d.ID}) // it has only text
	return &PendingError{&DeniedError{d}, string(text)}
}

func readTicket(text string) (t ticket, _ error) {
	err := json.Unmarshal([]byte(text), &t)
	_, idErr := strconv.ParseUint(t.ID, 10, 63)
	if err != nil || idErr != nil || t.Version != 1 || t.Run == "" || t.CallID == "" || t.Tool == "" {
		return t, errors.New("thymus: this is not the ticket of a pending call")
	}
	return t, nil
}

type ticketKey struct{}

// Resuming returns a context in a pending call's run. Made again there with the same arguments, the call runs if it
// is approved, in one process at most. Otherwise it fails with a [PendingError] or a [DeniedError], without waiting.
func Resuming(ctx context.Context, ticket string) (context.Context, error) {
	t, err := readTicket(ticket)
	if err != nil {
		return nil, err
	}
	return context.WithValue(WithRun(ctx, t.Run), ticketKey{}, t), nil
}

// Decision returns how a pending call stands now. It is [Ask] until a person answers.
func (c *Client) Decision(ctx context.Context, ticket string) (Decision, error) {
	t, err := readTicket(ticket)
	if err != nil {
		return Decision{}, err
	}
	return c.poll(ctx, t.ID)
}

func (c *Client) poll(ctx context.Context, id string) (Decision, error) {
	d, err := c.courier.lookUp(ctx, id)
	if errors.Is(err, ErrUnavailable) {
		return d, notCheckedError{err}
	}
	return d, err
}

// settle waits a while for a person, and returns the decision as it then stands.
func (c *Client) settle(ctx context.Context, d Decision) (Decision, error) {
	deadline := time.Now().Add(c.config.AskWait)
	for pause := 50 * time.Millisecond; d.Action == Ask && time.Now().Before(deadline); pause = min(2*pause, time.Second) {
		if err := sleep(ctx, pause); err != nil {
			return d, err
		}
		// A call that a rule has held stays held while the node is down.
		if latest, err := c.poll(ctx, d.ID); err == nil {
			d = latest
		} else if !errors.Is(err, ErrUnavailable) {
			return d, err
		}
	}
	return d, nil
}

// awaitApproval returns a decision to go ahead, waiting for a person if need be, or a DeniedError.
func (c *Client) awaitApproval(ctx context.Context, d Decision) (Decision, error) {
	d, err := c.settle(ctx, d)
	if err == nil && d.Action != Allow && d.Action != Patch {
		err = &DeniedError{d}
	}
	return d, err
}
