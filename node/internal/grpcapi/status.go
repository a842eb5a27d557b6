package grpcapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"connectrpc.com/connect"

	"github.com/thymus-network/thymus/internal/operator/httpx"
	"github.com/thymus-network/thymus/statecore"
)

// codes follows the HTTP API, so that an error is classified in one place.
var codes = map[int]connect.Code{
	http.StatusBadRequest:                 connect.CodeInvalidArgument,
	http.StatusUnauthorized:               connect.CodeUnauthenticated,
	http.StatusForbidden:                  connect.CodePermissionDenied,
	http.StatusNotFound:                   connect.CodeNotFound,
	http.StatusConflict:                   connect.CodeAborted,
	http.StatusRequestEntityTooLarge:      connect.CodeResourceExhausted,
	http.StatusTooManyRequests:            connect.CodeResourceExhausted,
	http.StatusUnavailableForLegalReasons: connect.CodePermissionDenied,
	http.StatusServiceUnavailable:         connect.CodeUnavailable,
}

// status gives err its gRPC code.
func (s *service) status(err error) error {
	if _, coded := errors.AsType[*connect.Error](err); coded || err == nil {
		return err
	}
	if refusal, ok := errors.AsType[*statecore.Refusal](err); ok {
		if len(refusal.Violations) > 0 {
			err = fmt.Errorf("invariant_violation: %s", strings.Join(refusal.Violations, "; "))
		} else {
			err = fmt.Errorf("%w (rule %s)", err, refusal.Rule)
		}
		return connect.NewError(connect.CodeFailedPrecondition, err)
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		select {
		case <-s.closing:
			return connect.NewError(connect.CodeUnavailable, errors.New("the node is stopping"))
		default:
			return err // Connect knows their codes
		}
	}
	return connect.NewError(cmp.Or(codes[httpx.StatusOf(err)], connect.CodeInternal), err)
}

// coded is deferred by each method.
func (s *service) coded(err *error) { *err = s.status(*err) }

func badField(name string, err error) error { return httpx.BadRequest(fmt.Errorf("%s: %w", name, err)) }
