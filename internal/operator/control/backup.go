package control

import (
	"context"

	"github.com/thymus-network/thymus/internal/archive/backup"
)

// StageBackup copies the store within the data directory. The command adds the keys, which no route gives out.
var StageBackup = define("backup/stage", func(s *Service, ctx context.Context, _ None) (None, error) {
	return None{}, backup.Stage(ctx, s.Store)
})
