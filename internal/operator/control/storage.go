package control

import (
	"context"

	"github.com/thymus-network/thymus/internal/base/fault"
	"github.com/thymus-network/thymus/statecore"
)

// CheckStorage fails if the store's writes do, or are about to.
var CheckStorage = define("storage/check", func(s *Service, ctx context.Context, _ None) (None, error) {
	if err := s.Store.CheckStorage(ctx); err != nil {
		return None{}, fault.New(statecore.ErrNotStored, "calls cannot be recorded: %v", err)
	}
	return None{}, nil
})
