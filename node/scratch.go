package node

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/thymus-network/thymus/node/immune"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/rules"
)

func init() { immune.RegisterScratchNode(startScratch) }

// startScratch is a harness.ScratchNode.
func startScratch(ctx context.Context, dir string, enforce []*rules.Program, aliases []rules.Alias) (string, io.Closer, error) {
	n, err := Start(ctx, Config{Dir: dir, Listen: "127.0.0.1:0"})
	if err != nil {
		return "", nil, err
	}
	err = n.system.Store.Update(ctx, func(tx *statecore.Tx) (err error) {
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
