package control

import (
	"context"
	"net/http"

	"github.com/thymus-network/thymus/internal/operator/httpx"
)

// CheckStorage fails if the store's writes do, or are about to.
var CheckStorage = define("storage/check", func(s *Service, ctx context.Context, _ None) (None, error) {
	if err := s.Store.CheckStorage(ctx); err != nil {
		return None{}, httpx.Errorf(http.StatusServiceUnavailable, "calls cannot be recorded: %v", err)
	}
	return None{}, nil
})
