package control

import (
	"context"
	"fmt"
	"time"

	"github.com/thymus-network/thymus/internal/operator/httpx"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/temporal"
)

// VerifyProperties checks temporal properties against the ledger, and records nothing.
var VerifyProperties = define("verify/properties", (*Service).verifyProperties)

// An Inquiry is property files to check in one namespace, or in all if it is empty.
type Inquiry struct {
	Namespace string         `json:"ns,omitempty"`
	Files     []PropertyFile `json:"files"`
}

// A PropertyFile is the text of one, and what to call it in an error.
type PropertyFile struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// Properties compiles the files.
func (in Inquiry) Properties() (all []*rules.Program, _ error) {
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

func (s *Service) verifyProperties(ctx context.Context, in Inquiry) (*temporal.Report, error) {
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
