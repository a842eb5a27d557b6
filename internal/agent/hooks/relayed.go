package hooks

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/thymus-network/thymus/internal/agent/hookclient"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/config/socket"
	"github.com/thymus-network/thymus/internal/operator/control"
)

// Relayed returns what answers, within a node, the calls of package hookclient. It answers only as the hook's own
// process would have, and otherwise not at all. So all that is done about a failure is done there.
//
// It reports whether the gate has let a call's time run out.
func Relayed(gate *control.Client, dir datadir.Dir) func(http.ResponseWriter, *http.Request) (late bool) {
	if absolute, err := filepath.Abs(string(dir)); err == nil {
		dir = datadir.Dir(absolute) // as the user is told it, who may be anywhere
	}
	own := hookclient.Here()
	_, noGit := exec.LookPath("git")
	return func(w http.ResponseWriter, r *http.Request) bool {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, socket.MaxHookCall))
		call, readable := hookclient.ParseCall(body)
		host, _ := Named(call.Host)
		if err != nil || !readable || host == nil {
			http.Error(w, "this is not a hook's call", http.StatusBadRequest)
			return false
		}
		// Facts about other files than the agent's would pass for true.
		if call.View != own.View || noGit != nil && call.Path != own.Path {
			http.Error(w, "the node does not see what the hook sees", http.StatusConflict)
			return false
		}
		// If this fails, the hook has given up on the node, and the call is being judged elsewhere.
		if http.NewResponseController(w).Flush() != nil {
			return false
		}
		h := Hook{Host: host, Dir: dir, Namespace: call.Namespace, Patience: call.Patience, gate: gate, caller: &call.Surroundings}
		ctx, cancel := h.withPatience(r.Context())
		defer cancel()
		began := time.Now()
		_, response, err := h.attempt(ctx, bytes.NewReader(call.Payload))
		if err == nil {
			_, _ = w.Write(response.printed().Encode()) // if the hook has gone, there is nobody to tell
		}
		// The hook's own clock has started sooner, so it hangs up just before the time is over here.
		return err != nil && time.Since(began) > call.Patience/2
	}
}

// printed returns the response as a hook's process gives it.
func (r Response) printed() (a hookclient.Answer) {
	var stdout, stderr bytes.Buffer
	if r.Reply != nil {
		(&term.Printer{W: &stdout}).JSON(r.Reply)
	}
	notes := &term.Printer{W: &stderr}
	switch {
	case r.Block:
		notes.Block("", "thymus: "+r.Note)
		a.Code = 2
	case r.Note != "":
		notes.Line("%s", r.Note)
	}
	a.Stdout, a.Stderr = stdout.Bytes(), stderr.Bytes()
	return a
}

var errNotForNode = errors.New("only the hook's own process can answer this")

// needsOwnProcess reports whether a payload is more than a node can answer in the hook's place.
func (h Hook) needsOwnProcess(p payload) bool {
	if transcript := p.text("transcript_path"); transcript != "" && !filepath.IsAbs(transcript) {
		return true
	}
	if p.moment() == onPrompt {
		// An approval takes the operator's token, and a look at who has started the hook.
		prompt, _ := p.event(h.sender(p))
		_, typed := h.typedApproval(prompt)
		return typed
	}
	// macOS keeps a service out of folders that a terminal may enter.
	_, err := os.Stat(filepath.Join(p.text("cwd"), ".git"))
	return errors.Is(err, fs.ErrPermission)
}

func (h Hook) surroundings() hookclient.Surroundings {
	if h.caller != nil {
		return *h.caller
	}
	return hookclient.Here()
}

// isDefaultDir reports whether a command of the user's is sure to reach the hook's data with no --data.
func (h Hook) isDefaultDir() bool {
	usual, _ := datadir.Default()
	return usual == h.Dir && h.surroundings().DataVariables == hookclient.Here().DataVariables
}

// programFile returns the path of a program in a folder.
func programFile(folder, name string) string {
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	return filepath.Join(folder, name)
}

// clientOf returns the client that lies beside a thymus binary and hands over to that very one, or "".
func clientOf(program string) string {
	client := programFile(filepath.Dir(program), hookclient.Program)
	if _, err := exec.LookPath(client); err != nil || !sameFile(thymusOf(client), program) {
		return ""
	}
	return client
}

// thymusOf returns the binary that a client hands over to.
func thymusOf(client string) string {
	if target, err := filepath.EvalSymlinks(client); err == nil {
		client = target
	}
	return programFile(filepath.Dir(client), "thymus")
}

func isClient(program string) bool {
	return strings.TrimSuffix(strings.ToLower(filepath.Base(program)), ".exe") == hookclient.Program
}
