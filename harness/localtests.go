package harness

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/child"
	"github.com/thymus-network/thymus/statecore/rules"
)

// A ScratchNode starts a node on an empty directory, with no peers and these rules enforced.
type ScratchNode func(ctx context.Context, dir string, _ []*rules.Program, _ []rules.Alias) (url string, _ io.Closer, _ error)

// localTests runs the operator's command. A capsule is a stranger's text, so it
// reaches the command in files and never on its command line.
func (t *retest) localTests(ctx context.Context) (_ finding, err error) {
	if t.LocalTests == "" {
		return pass("no command is set")
	}
	dir, err := os.MkdirTemp("", "thymus-retest-")
	if err != nil {
		return finding{}, err
	}
	defer os.RemoveAll(dir)
	set, err := t.localRepair()
	if err != nil {
		return finding{}, err
	}
	capsuleFile, rulesFile := filepath.Join(dir, "candidate.capsule"), filepath.Join(dir, "repair.json")
	repair, err := json.Marshal(t.sealed.Capsule.Repair)
	if err != nil {
		return finding{}, err
	}
	if err := os.WriteFile(capsuleFile, t.sealed.Bytes, 0o600); err != nil {
		return finding{}, err
	}
	if err := os.WriteFile(rulesFile, repair, 0o600); err != nil {
		return finding{}, err
	}
	env := []string{"THYMUS_CID=" + t.sealed.CID, "THYMUS_CAPSULE=" + capsuleFile, "THYMUS_RULES=" + rulesFile}
	if t.ScratchNode != nil {
		data := filepath.Join(dir, "node")
		url, node, startErr := t.ScratchNode(ctx, data, set.Programs(), t.Aliases)
		if startErr != nil {
			return finding{}, fmt.Errorf("starting a scratch node: %w", startErr)
		}
		defer func() { err = errors.Join(err, node.Close()) }()
		env = append(env, "THYMUS_URL="+url, "THYMUS_DATA="+data)
	}
	return t.command(ctx, env)
}

func (t *retest) command(ctx context.Context, env []string) (finding, error) {
	limited, cancel := context.WithTimeout(ctx, t.LocalTestsLimit)
	defer cancel()
	words := child.ShellWords(t.LocalTests)
	cmd := exec.CommandContext(limited, words[0], words[1:]...)
	var output child.Tail
	cmd.Stdout, cmd.Stderr = &output, &output
	cmd.Env = append(os.Environ(), env...)

	var exited *exec.ExitError
	err := child.Run(cmd)
	switch {
	case ctx.Err() != nil:
		return finding{}, ctx.Err()
	case limited.Err() != nil:
		return fail(capsule.RegressionFailed, "the command took longer than %s: %s", t.LocalTestsLimit, output)
	case errors.As(err, &exited):
		return fail(capsule.RegressionFailed, "the command ended with %v: %s", err, output)
	case err != nil:
		return finding{}, err
	}
	return pass("the command passed")
}
