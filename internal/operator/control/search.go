package control

import (
	"context"
	"errors"

	"github.com/thymus-network/thymus/registry/search"
)

// SearchOnce may find only that the index is behind.
var SearchOnce = define("capsules/search", func(s *Service, ctx context.Context, q search.Query) (search.Found, error) {
	return search.Memory{Store: s.Store, Registry: s.Registry, Dir: s.Store.Dir()}.Search(ctx, q)
})

// Search finds capsules. While the index catches up, others get their turns at the store.
func Search(ctx context.Context, l *Link, q search.Query) ([]search.Hit, error) {
	for behind := false; ; behind = true {
		found, err := SearchOnce.Over(ctx, l, q)
		if behind && err != nil && ctx.Err() != nil {
			return nil, errors.New("the search index is still catching up, and keeps its progress; search again")
		} else if err != nil || !found.Behind {
			return found.Hits, err
		}
	}
}
