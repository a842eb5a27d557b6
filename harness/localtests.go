package harness

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/thymus-network/thymus/capsule"
)

// maxOutput is how much of the end of the command's output a report keeps.
const maxOutput = 2000

// localTests runs the operator's command. A capsule is a stranger's text, so it
// reaches the command in files and never on its command line.
func (t *retest) localTests(ctx context.Context) (finding, error) {
	if t.LocalTests == "" {
		return pass("no command is set")
	}
	dir, err := os.MkdirTemp("", "thymus-retest-")
	if err != nil {
		return finding{}, err
	}
	defer os.RemoveAll(dir)
	capsuleFile, rulesFile := filepath.Join(dir, "candidate.capsule"), filepath.Join(dir, "repair.json")
	repair, err := json.Marshal(t.sealed.Capsule.Repair)
	if err := errors.Join(err, os.WriteFile(capsuleFile, t.sealed.Bytes, 0o600), os.WriteFile(rulesFile, repair, 0o600)); err != nil {
		return finding{}, err
	}

	limited, cancel := context.WithTimeout(ctx, t.Budget)
	defer cancel()
	cmd := exec.CommandContext(limited, "sh", "-c", t.LocalTests)
	if runtime.GOOS == "windows" {
		cmd = exec.CommandContext(limited, "cmd", "/C", t.LocalTests)
	}
	var output tail
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &output, &output, time.Second
	cmd.Env = append(os.Environ(), "THYMUS_CID="+t.sealed.CID, "THYMUS_CAPSULE="+capsuleFile, "THYMUS_RULES="+rulesFile)
	endWithChildren(cmd)

	var exited *exec.ExitError
	switch err := cmd.Run(); {
	case ctx.Err() != nil:
		return finding{}, ctx.Err()
	case limited.Err() != nil:
		return fail(capsule.RegressionFailed, "the command took longer than %s", t.Budget)
	case errors.As(err, &exited):
		return fail(capsule.RegressionFailed, "the command ended with %v: %s", err, strings.TrimSpace(string(output)))
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		return finding{}, err
	}
	return pass("the command passed")
}

// A tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	*t = append(*t, p...)
	*t = (*t)[max(0, len(*t)-maxOutput):]
	return len(p), nil
}
