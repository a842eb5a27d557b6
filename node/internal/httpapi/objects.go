package httpapi

import (
	"errors"
	"net/http"

	"github.com/oklog/ulid/v2"

	"github.com/thymus-network/thymus/internal/httpx"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

// runHeader puts a write in a run. Without one it stands alone.
const runHeader = "Thymus-Run"

func (a agents) put(w http.ResponseWriter, r *http.Request) error {
	e, err := readEvent(w, r, func(fields map[string]any) error {
		if _, given := fields["body"]; !given {
			return errors.New(`a put needs a "body"`)
		}
		if fields["ttl_seconds"] != nil {
			return errors.New(`objects do not expire, so "ttl_seconds" cannot be honoured`)
		}
		if fields["id"] == nil {
			fields["id"] = ulid.Make().String()
		}
		if run := r.Header.Get(runHeader); run != "" {
			fields["run"] = run
		}
		fields["op"] = string(event.Put)
		return nil
	})
	if err != nil {
		return err
	}
	ruling, err := a.store.Gate(r.Context(), r.PathValue("ns"), e)
	if err != nil {
		return err
	} else if ruling.Action.Stops() {
		return refuse(w, ruling)
	}
	return httpx.Write(w, http.StatusOK, ruling.Object)
}

func (a agents) get(w http.ResponseWriter, r *http.Request) error {
	object, err := statecore.Read(r.Context(), a.store, func(v statecore.View) (statecore.Object, error) {
		return v.Object(r.PathValue("ns"), r.PathValue("id"))
	})
	if err != nil {
		return err
	}
	return httpx.Write(w, http.StatusOK, object)
}

func (a agents) delete(w http.ResponseWriter, r *http.Request) error {
	ruling, err := a.store.Delete(r.Context(), r.PathValue("ns"), r.PathValue("id"), r.Header.Get(runHeader))
	if err != nil {
		return err
	} else if ruling.Action.Stops() {
		return refuse(w, ruling)
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}

func refuse(w http.ResponseWriter, ruling statecore.Ruling) error {
	return httpx.Write(w, http.StatusConflict, struct {
		Error    string       `json:"error"`
		Decision rules.Action `json:"decision"`
		rules.Reason
	}{"rule_violation", ruling.Action, ruling.Reason})
}
