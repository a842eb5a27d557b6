package node

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/rules"
)

// Scratch starts a node for an operator's local tests. It is a harness.ScratchNode.
func Scratch(ctx context.Context, dir string, enforce []*rules.Program, aliases []rules.Alias) (string, io.Closer, error) {
	n, err := Start(ctx, Config{Dir: dir, Listen: "127.0.0.1:0"})
	if err != nil {
		return "", nil, err
	}
	err = n.service.Store.Update(ctx, func(tx *statecore.Tx) (err error) {
		for _, alias := range aliases {
			err = cmp.Or(err, tx.AddAlias(alias))
		}
		for _, p := range enforce {
			err = cmp.Or(err, tx.SetRule(statecore.Installed{Rule: p.Rule, Origin: p.Origin}))
		}
		return err
	})
	if err != nil {
		return "", nil, errors.Join(err, n.Close())
	}
	return n.API(), n, nil
}
