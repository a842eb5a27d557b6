package main

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/testkit"
)

func toolPayload(session, id, tool, input string) *strings.Reader {
	return strings.NewReader(
		fmt.Sprintf(
			`{"hook_event_name":"PreToolUse","session_id":%q,"tool_use_id":%q,"tool_name":%q,"tool_input":%s,"cwd":"/w"}`,
			session,
			id,
			tool,
			input,
		),
	)
}

// endNodes ends those that hooks have started in or below a folder. They would end once it is removed, but only just after.
func endNodes(root string) {
	_ = filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error { // what cannot be read has none
		if filepath.Base(path) == datadir.BackgroundLock {
			ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
			defer cancel()
			testkit.OK(control.Dismiss(ctx, datadir.Dir(filepath.Dir(path))).Close())
		}
		return nil
	})
}
