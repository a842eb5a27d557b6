package httpapi

import (
	"bytes"
	"fmt"
	"net/http"
	"strconv"

	"github.com/thymus-network/thymus/internal/httpx"
	"github.com/thymus-network/thymus/internal/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

type gateAnswer struct {
	ID       string       `json:"id"`
	Decision rules.Action `json:"decision"`
	Rule     string       `json:"rule"`
	Message  string       `json:"message"`
	rules.Origin
	Event event.Event `json:"event"`
}

func (a agents) gate(w http.ResponseWriter, r *http.Request) error {
	e, err := readEvent(w, r, nil)
	if err != nil {
		return err
	}
	ruling, err := a.store.Gate(r.Context(), r.PathValue("ns"), e)
	if err != nil {
		return err
	}
	return httpx.Write(w, http.StatusOK, gateAnswer{
		ID: strconv.FormatInt(ruling.Seq, 10), Decision: ruling.Action,
		Rule: ruling.Rule, Message: ruling.Message, Origin: ruling.Origin, Event: ruling.Event,
	})
}

func (a agents) result(w http.ResponseWriter, r *http.Request) error {
	seq, err := strconv.ParseInt(r.PathValue("id"), 10, 64)
	if err != nil {
		return httpx.Errorf(http.StatusNotFound, "%.40q is not an id that the gate gave", r.PathValue("id"))
	}
	e, err := readEvent(w, r, func(fields map[string]any) error {
		fields["op"] = string(event.Result)
		return nil
	})
	if err != nil {
		return err
	}
	if err := a.store.Report(r.Context(), r.PathValue("ns"), seq, e); err != nil {
		return err
	}
	return httpx.Write(w, http.StatusOK, map[string]string{"id": r.PathValue("id"), "status": string(e.Status())})
}

// readEvent reads the body as an event, after complete has added what the route implies.
func readEvent(w http.ResponseWriter, r *http.Request, complete func(fields map[string]any) error) (e event.Event, _ error) {
	data, err := httpx.Body(w, r, event.MaxSize)
	if err != nil {
		return e, err
	}
	if complete != nil && len(bytes.TrimSpace(data)) == 0 {
		data = []byte("{}")
	}
	v, err := jsonv.Decode(data)
	if err != nil {
		return e, httpx.BadRequest(fmt.Errorf("the body is not JSON: %w", err))
	}
	if fields, ok := v.(map[string]any); ok && complete != nil {
		err = complete(fields)
	}
	if err == nil {
		e, err = event.FromValue(v)
	}
	if err != nil {
		return e, httpx.BadRequest(err)
	}
	return e, nil
}
