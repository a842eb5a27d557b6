package control

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/archive/audit"
	"github.com/thymus-network/thymus/internal/archive/upkeep"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/operator/httpx"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/temporal"
)

var (
	Verify     = define("verify", (*Service).verify)
	Checkpoint = define("audit/checkpoint", (*Service).checkpoint)
	Erase      = define("audit/erase", (*Service).erase)
	Retain     = define("audit/retain", (*Service).retain)
	AuditReads = define("audit/reads", (*Service).auditReads)
	Retentions = define("audit/retentions", reading(statecore.View.Retentions))
)

// A Scope is one namespace, or all if it is empty.
type Scope struct {
	Namespace string `json:"ns,omitempty"`
	// Checkpoint is the envelope of an earlier one to hold the ledger to.
	Checkpoint []byte `json:"checkpoint,omitempty"`
	// SignedBy is who signed that, if not this node.
	SignedBy capsule.ID `json:"signed_by,omitempty"`
}

func (s *Service) verify(ctx context.Context, scope Scope) (statecore.Verification, error) {
	if scope.Checkpoint == nil {
		return statecore.Read(ctx, s.Store, func(v statecore.View) (statecore.Verification, error) { return v.Verify(scope.Namespace) })
	}
	earlier, err := capsule.OpenCheckpoint(scope.Checkpoint, cmp.Or(scope.SignedBy, s.ID()))
	if err != nil {
		return statecore.Verification{}, err
	}
	return statecore.Read(ctx, s.Store, func(v statecore.View) (statecore.Verification, error) {
		return v.VerifyAgainst(scope.Namespace, earlier.Checkpoint)
	})
}

// checkpoint answers with the envelope itself, so that the answer can be kept as it is.
func (s *Service) checkpoint(ctx context.Context, _ None) (json.RawMessage, error) {
	heads, err := statecore.Read(ctx, s.Store, func(v statecore.View) (statecore.Checkpoint, error) { return v.Checkpoint("") })
	if err != nil {
		return nil, err
	}
	signed, err := s.Upkeep.SignCheckpoint(capsule.Statement{Checkpoint: heads})
	if err != nil {
		return nil, err
	}
	return signed.Bytes, nil
}

func (s *Service) erase(ctx context.Context, e statecore.Erasure) (upkeep.Erased, error) {
	return s.Upkeep.Erase(ctx, e)
}

type Switch struct {
	Namespace string `json:"ns"`
	On        bool   `json:"on"`
}

func (s *Service) auditReads(ctx context.Context, sw Switch) (Switch, error) {
	return sw, s.Store.AuditReads(ctx, sw.Namespace, sw.On)
}

// A Limit is a retention limit to set, or to try.
type Limit struct {
	statecore.Retention
	// New allows a namespace that has not been written to, which is otherwise taken for a slip.
	New bool `json:"new,omitempty"`
	// DryRun sets nothing, and only says what would be erased.
	DryRun bool `json:"dry_run,omitempty"`
}

func (s *Service) retain(ctx context.Context, l Limit) (upkeep.Erased, error) {
	if !l.New {
		if err := s.Store.View(ctx, func(v statecore.View) error { return checkInUse(v, l.Namespace) }); err != nil {
			return upkeep.Erased{}, err
		}
	}
	return s.Upkeep.Retain(ctx, l.Retention, l.DryRun)
}

// checkInUse refuses a namespace that has neither an entry nor a limit.
func checkInUse(v statecore.View, ns string) error {
	head, err := v.Ledger().Head(ns)
	if head > 0 || ns == statecore.NodeNamespace || err != nil {
		return err
	}
	limits, err := v.Retentions()
	if slices.ContainsFunc(limits, func(r statecore.Retention) bool { return r.Namespace == ns }) || err != nil {
		return err
	}
	const enoughToName = 100
	names, err := v.Ledger().Namespaces(enoughToName)
	if err != nil {
		return err
	}
	return fmt.Errorf("namespace %.80q: %w; this node has %s. To limit one before its first write, add --new",
		ns, statecore.ErrNotFound, cmp.Or(term.Quoted(names), "none yet"))
}

// ApplyDueRetention does a node's work of retention if the client has the store itself.
// Call it after a command's own work, so that one which lifts a limit comes first.
func (c *Client) ApplyDueRetention(ctx context.Context) error {
	if c.local == nil {
		return nil
	}
	return c.local.Upkeep.ApplyDueRetention(ctx)
}

const (
	exportRoute = "audit/export"
	// exportStall is how long a reader may take nothing. Its snapshot keeps erased pages alive.
	exportStall = 30 * time.Second
)

var exportTypes = map[string]string{"jsonl": "application/jsonl", "csv": "text/csv; charset=utf-8"}

func (s *Service) export(ctx context.Context, w io.Writer, ns, format string) error {
	return s.Store.View(ctx, func(v statecore.View) error {
		switch format {
		case "jsonl":
			return audit.WriteJSONL(w, v, ns, s.Upkeep.SignCheckpoint)
		case "csv":
			return audit.WriteCSV(w, v, ns)
		}
		return httpx.BadRequest(fmt.Errorf("the format must be jsonl or csv, not %.20q", format))
	})
}

func (s *Service) streamExport(w http.ResponseWriter, r *http.Request) error {
	format := cmp.Or(r.URL.Query().Get("format"), "jsonl")
	w.Header().Set("Content-Type", exportTypes[format])
	w.Header().Set("X-Content-Type-Options", "nosniff")
	body := &exportBody{w: w}
	err := s.export(r.Context(), body, r.URL.Query().Get("ns"), format)
	if err != nil && body.started {
		panic(http.ErrAbortHandler) // the only way left to say that the export is not whole
	}
	return err
}

type exportBody struct {
	w       http.ResponseWriter
	started bool
}

func (b *exportBody) Write(data []byte) (int, error) {
	b.started = true
	_ = http.NewResponseController(b.w).SetWriteDeadline(time.Now().Add(exportStall)) // a server without deadlines only waits longer
	return b.w.Write(data)
}

// Export writes one namespace, or all if ns is empty, as jsonl or csv.
func (c *Client) Export(ctx context.Context, w io.Writer, ns, format string) error {
	return c.orAgain(ctx, func(c *Client) error { return c.export(ctx, w, ns, format) })
}

func (c *Client) export(ctx context.Context, w io.Writer, ns, format string) error {
	if c.local != nil {
		return c.local.export(ctx, w, ns, format)
	}
	body, err := c.request(ctx, http.MethodGet, exportRoute+"?"+url.Values{"ns": {ns}, "format": {format}}.Encode(), nil)
	if err != nil {
		return err
	}
	defer body.Close()
	if _, err := io.Copy(w, body); err != nil {
		return fmt.Errorf("the export was cut short: %w", err)
	}
	return nil
}

// VerifyProperties checks temporal properties against the ledger, and records nothing.
var VerifyProperties = define("verify/properties", (*Service).verifyProperties)

// A PropertyCheck is property files to check in one namespace, or in all if it is empty.
type PropertyCheck struct {
	Namespace string         `json:"ns,omitempty"`
	Files     []PropertyFile `json:"files"`
}

type PropertyFile struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

func (in PropertyCheck) Properties() (all []*rules.Program, _ error) {
	for _, f := range in.Files {
		if len(f.Text) > rules.MaxFileSize {
			return nil, fmt.Errorf("%s is larger than the limit of %d MiB", f.Name, rules.MaxFileSize>>20)
		}
		programs, err := rules.ParseProperties(f.Name, []byte(f.Text))
		if err != nil {
			return nil, err
		}
		all = append(all, programs...)
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%w: there is no property to check", statecore.ErrInvalid)
	}
	return all, nil
}

func (s *Service) verifyProperties(ctx context.Context, in PropertyCheck) (*temporal.Report, error) {
	properties, err := in.Properties()
	if err != nil {
		return nil, httpx.BadRequest(err)
	}
	// Taken before the view, so that all which arrived by now is in it.
	now := time.Now()
	return statecore.Read(ctx, s.Store, func(v statecore.View) (*temporal.Report, error) {
		aliases, err := v.Aliases()
		if err != nil {
			return nil, err
		}
		return temporal.Verify(ctx, rules.NewSet(aliases, properties...), v.Happenings(in.Namespace), func() time.Time { return now })
	})
}
