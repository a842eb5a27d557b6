package console

import (
	"errors"
	"net/http"
	"slices"

	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/httpx"
	"github.com/thymus-network/thymus/internal/operator/rulebook"
	"github.com/thymus-network/thymus/repro/catalogue"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/starter"
)

type cataloguePage struct {
	Packs      []rulebook.PackStatus
	Allowances []statecore.Allowance
}

func (c *console) catalogue(_ request, v statecore.View) (p cataloguePage, err error) {
	if p.Packs, err = rulebook.Packs(v); err != nil {
		return p, err
	}
	p.Allowances, err = v.Allowances()
	return p, err
}

type packPage struct {
	starter.Pack
	Entries []catalogue.Entry
}

func (c *console) pack(r request) (any, error) {
	packs, err := starter.Named(r.Get("name"))
	if err != nil || len(packs) != 1 {
		return nil, httpx.Errorf(http.StatusNotFound, "the catalogue has no such pack")
	}
	return packPage{packs[0], catalogue.Entries(packs...)}, nil
}

type entryPage struct {
	catalogue.Entry
	// Installed is nil if the node has no rule of its name. Edited is set if that is not the catalogue's.
	Installed *statecore.Installed
	Edited    bool
}

func (c *console) entry(r request, v statecore.View) (entryPage, error) {
	entry, found := catalogue.Find(r.Get("name"))
	if !found {
		return entryPage{}, httpx.Errorf(http.StatusNotFound, "the catalogue has no such entry")
	}
	standing, err := v.RuleAsWritten("", entry.Rule.Name)
	if errors.Is(err, statecore.ErrNotFound) {
		return entryPage{Entry: entry}, nil
	}
	return entryPage{entry, &standing, !standing.Equal(entry.Rule)}, err
}

func (c *console) addPack(r request) (outcome, error) {
	if _, err := control.AddRules.Call(r, c.operator, rulebook.NewRules{Packs: []string{r.Get("name")}}); err != nil {
		return outcome{}, err
	}
	packs, err := control.Packs.Call(r, c.operator, control.None{})
	notice := "Turned on."
	i := slices.IndexFunc(packs, func(p rulebook.PackStatus) bool { return p.Name == r.Get("name") })
	if i >= 0 && packs[i].Enforced < packs[i].Rules {
		notice += " It leaves out the " + count(packs[i].Rules-packs[i].Enforced, "rule") + " that you have removed or disabled."
	}
	return outcome{Notice: notice}, err
}

func (c *console) removePack(r request) (outcome, error) {
	_, err := control.RemovePacks.Call(r, c.operator, rulebook.PackNames{Packs: []string{r.Get("name")}})
	return outcome{Notice: "Turned off. Rules that you have edited stay."}, err
}

func (c *console) disallow(r request) (outcome, error) {
	_, err := control.Disallow.Call(r, c.operator, rulebook.AllowanceRef{ID: r.Get("id")})
	return outcome{Notice: "No longer allowed."}, err
}
