// Package httpx holds what all of a node's HTTP routes share: bodies and errors.
package httpx

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"

	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/internal/base/fault"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
)

type Error struct {
	Status  int    `json:"-"`
	Message string `json:"error"`
}

func (e *Error) Error() string { return e.Message }

// Is lets a node's answer be tested like the store's own error.
func (e *Error) Is(target error) bool {
	return e.Status == http.StatusNotFound && target == statecore.ErrNotFound ||
		e.Status == http.StatusBadRequest && target == statecore.ErrInvalid ||
		e.Status == http.StatusConflict && target == statecore.ErrConflict
}

func Errorf(status int, format string, args ...any) error {
	return &Error{Status: status, Message: fmt.Sprintf(format, args...)}
}

func StatusOf(err error) int {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Status
	}
	switch {
	case errors.Is(err, statecore.ErrNotStored), errors.Is(err, statecore.ErrUnavailable):
		return http.StatusServiceUnavailable
	case errors.Is(err, event.ErrTooLarge):
		return http.StatusRequestEntityTooLarge
	case errors.Is(err, statecore.ErrInvalid):
		return http.StatusBadRequest
	case errors.Is(err, statecore.ErrNotFound):
		return http.StatusNotFound
	case errors.Is(err, statecore.ErrConflict), errors.Is(err, statecore.ErrNotAwaited):
		return http.StatusConflict
	case errors.Is(err, fault.ErrFinding):
		return http.StatusUnprocessableEntity
	}
	return http.StatusInternalServerError
}

// A Handler answers, or returns the error to answer with.
type Handler func(http.ResponseWriter, *http.Request) error

func (h Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	err := h(w, r)
	if err == nil {
		return
	}
	status := StatusOf(err)
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	_ = Write(w, status, Error{Message: disk.Advise(err).Error()}) // an Error always encodes
}

func Write(w http.ResponseWriter, status int, v any) error {
	data, err := jsonv.Marshal(v)
	if err != nil {
		return err
	}
	WriteEncoded(w, status, append(data, '\n'))
	return nil
}

func WriteEncoded(w http.ResponseWriter, status int, data []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_, _ = w.Write(data) // if the client has gone, there is nobody to tell
}

// Body returns a request's body as clean text, if it has at most limit bytes.
func Body(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error) {
	tooLarge := func() error {
		return Errorf(http.StatusRequestEntityTooLarge, "the request is larger than the limit of %d MiB", limit>>20)
	}
	if r.ContentLength > limit {
		return nil, tooLarge()
	}
	if r.Body == http.NoBody {
		return nil, nil
	}
	data, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, tooLarge()
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, Errorf(http.StatusRequestTimeout, "the body did not arrive in time")
	}
	if err != nil {
		return nil, BadRequest(err)
	}
	return textfile.Decode(data), nil
}

func BadRequest(err error) error { return fmt.Errorf("%w: %w", statecore.ErrInvalid, err) }

func IsLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}
