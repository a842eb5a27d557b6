package console

import (
	"strings"

	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/registry/search"
)

type searchPage struct {
	search.Query
	search.Found
}

func (c *console) search(r request) (_ any, err error) {
	p := searchPage{Query: search.Query{Text: strings.TrimSpace(r.Get("q")), Tool: strings.TrimSpace(r.Get("tool")), Limit: pageSize}}
	if p.Text+p.Tool != "" {
		p.Found, err = control.SearchOnce.Call(r, c.operator, p.Query)
	}
	return p, err
}
