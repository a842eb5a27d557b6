package control

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/thymus-network/thymus/internal/operator/httpx"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/actor"
	"github.com/thymus-network/thymus/statecore/ledger"
	"github.com/thymus-network/thymus/statecore/table"
)

// An Approver is a person who may answer held events, and do nothing else.
type Approver struct {
	Name  string    `json:"name"`
	Added time.Time `json:"added"`
	// Token is given out once, when they are added.
	Token string `json:"token,omitempty"`
}

type ApproverName struct {
	Name string `json:"name"`
}

// storedApprover has only a hash of the token, so a reader of the ledger cannot answer as them.
type storedApprover struct {
	Added time.Time `json:"added"`
	Hash  []byte    `json:"token_hash"`
}

const approvers table.Of[storedApprover] = "approver"

const approverPrefix = "approver_"

var approverName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN][\pL\pM\pN ._@+'-]{0,79}$`) })

var (
	AddApprover    = define("approvers/add", (*Service).addApprover)
	Approvers      = define("approvers/list", reading(listApprovers))
	RemoveApprover = define("approvers/remove", (*Service).removeApprover)
)

func (s *Service) addApprover(ctx context.Context, n ApproverName) (Approver, error) {
	if !approverName().MatchString(n.Name) {
		return Approver{}, ledger.Invalid("an approver's name starts with a letter or digit, and has up to 80 of those, spaces and ._@+'-")
	}
	a := Approver{Name: n.Name, Added: time.Now().UTC(), Token: approverPrefix + rand.Text()}
	hash := sha256.Sum256([]byte(a.Token))
	return a, s.Store.Update(ctx, func(tx *statecore.Tx) error {
		known, err := approvers.Has(tx, a.Name)
		if err != nil {
			return err
		}
		if known {
			return ledger.Conflict("%s is an approver already; for a new token, remove them first", a.Name)
		}
		return approvers.Set(tx, a.Name, storedApprover{a.Added, hash[:]})
	})
}

func listApprovers(v statecore.View) (all []Approver, _ error) {
	records, err := approvers.List(v, "")
	for _, r := range records {
		all = append(all, Approver{Name: r.Key, Added: r.Value.Added})
	}
	return all, err
}

func (s *Service) removeApprover(ctx context.Context, n ApproverName) (ApproverName, error) {
	return n, s.Store.Update(ctx, func(tx *statecore.Tx) error {
		found, err := approvers.Delete(tx, n.Name)
		if err == nil && !found {
			return ledger.NotFound("approver %.80q", n.Name)
		}
		return err
	})
}

// FromApprover reports whether a request has a token in the form of an approver's.
func FromApprover(r *http.Request) bool {
	_, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.HasPrefix(token, approverPrefix)
}

// AuthorizeApprover is [Authorize] for such a request. The ledger then has the approver's name.
func (s *Service) AuthorizeApprover(r *http.Request) (*http.Request, error) {
	_, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	hash := sha256.Sum256([]byte(token))
	all, err := statecore.Read(r.Context(), s.Store, func(v statecore.View) ([]table.Record[storedApprover], error) {
		return approvers.List(v, "")
	})
	if err != nil {
		return nil, err
	}
	for _, a := range all {
		if subtle.ConstantTimeCompare(a.Value.Hash, hash[:]) != 1 {
			continue
		}
		switch r.URL.EscapedPath() {
		case Prefix + Pending.name, Prefix + Approve.name, Prefix + Decline.name:
			return r.WithContext(actor.With(r.Context(), actor.OfApprover(a.Key))), nil
		}
		return nil, httpx.Errorf(http.StatusForbidden, "an approver's token can only list, approve and deny what is held")
	}
	return nil, httpx.Errorf(http.StatusUnauthorized, "this token is no approver's; it may have been removed")
}
