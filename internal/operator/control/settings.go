package control

import (
	"context"
	"errors"

	"github.com/thymus-network/thymus/internal/config/settings"
	"github.com/thymus-network/thymus/internal/operator/httpx"
)

// Settings returns those that the running node started with, or nil if none is running.
var Settings = define("settings", func(s *Service, _ context.Context, _ None) (*settings.Report, error) {
	if s.Node == nil {
		return nil, nil
	} else if s.Node.Settings == nil {
		return nil, httpx.BadRequest(errors.New("the running node is part of another program, which gives it its settings"))
	}
	return s.Node.Settings, nil
})
