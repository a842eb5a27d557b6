package statecore

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/internal/table"
	"github.com/thymus-network/thymus/statecore/rules"
)

// An Installed rule is one that the node applies.
type Installed struct {
	rules.Rule
	rules.Origin
	// Shadow rules count what they would have stopped, and show the agent nothing.
	Shadow bool `json:"shadow,omitempty"`
	// Namespaces narrows the rule; it applies to all if there are none.
	Namespaces []string `json:"namespaces,omitempty"`
}

// AppliesIn reports whether the rule covers a namespace.
func (r *Installed) AppliesIn(ns string) bool {
	return len(r.Namespaces) == 0 || slices.Contains(r.Namespaces, ns)
}

const (
	ruleTable table.Of[Installed] = "rule"
	// behindTable has the shadow rules that the writer need not know of. However
	// many come and go, the gate never waits for one to be read or compiled.
	behindTable table.Of[Installed]      = "shadow-rule"
	tuningTable table.Of[map[string]any] = "tuning"
	aliasTable  table.Of[rules.Alias]    = "alias"
)

// ruleKey keeps a capsule's rules together, and apart from local ones of the same name.
func ruleKey(capsule, name string) string { return capsule + "/" + name }

// SetRule installs a rule, in place of any with the same name and capsule.
func (tx *Tx) SetRule(r Installed) error {
	if _, err := tx.store.compiler.compile(r.Rule); err != nil {
		return fmt.Errorf("%w: rule %.80q: %w", ErrInvalid, r.Name, err)
	}
	for _, ns := range r.Namespaces {
		if err := checkNamespace(ns); err != nil {
			return err
		}
	}
	tx.rulesChanged = true
	return ruleTable.Set(tx, ruleKey(r.Capsule, r.Name), r)
}

// RemoveRule uninstalls a local rule, and forgets its tuning.
func (tx *Tx) RemoveRule(name string) error {
	found, err := ruleTable.Delete(tx, ruleKey("", name))
	if !found {
		return cmp.Or(err, fmt.Errorf("local rule %.80q: %w", name, ErrNotFound))
	}
	tx.rulesChanged = true
	_, tuningErr := tuningTable.Delete(tx, ruleKey("", name))
	return cmp.Or(err, tuningErr)
}

// RemoveRules uninstalls a capsule's rules. They may come back, so their tuning stays.
func (tx *Tx) RemoveRules(capsule string) error {
	for _, table := range []table.Of[Installed]{ruleTable, behindTable} {
		records, err := table.List(tx.View, ruleKey(capsule, ""))
		for _, record := range records {
			if err == nil {
				_, err = table.Delete(tx, record.Key)
			}
			tx.rulesChanged = tx.rulesChanged || table == ruleTable
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Tune sets this node's values for some parameters of a rule, which need not be
// installed yet. With no values, it goes back to the rule's defaults.
func (tx *Tx) Tune(capsule string, r rules.Rule, values map[string]any) error {
	key := ruleKey(capsule, r.Name)
	tx.rulesChanged = true
	if len(values) == 0 {
		_, err := tuningTable.Delete(tx, key)
		return err
	}
	if _, err := r.Tuned(values); err != nil {
		return fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	tuning, _, err := tuningTable.Get(tx.View, key)
	if err != nil {
		return err
	}
	merged := map[string]any{}
	maps.Copy(merged, tuning)
	maps.Copy(merged, values)
	return tuningTable.Set(tx, key, merged)
}

// Tuned returns r with this node's values for its parameters.
func (v View) Tuned(capsule string, r rules.Rule) (rules.Rule, error) {
	if len(r.Params) == 0 {
		return r, nil
	}
	tuning, _, err := tuningTable.Get(v, ruleKey(capsule, r.Name))
	for name, value := range tuning {
		// A newer version of the rule may have dropped the parameter.
		if tuned, unfit := r.Tuned(map[string]any{name: value}); unfit == nil {
			r = tuned
		}
	}
	return r, err
}

// Rule returns one of a capsule's rules or, if capsule is empty, a local one, as tuned.
func (v View) Rule(capsule, name string) (Installed, error) {
	r, err := v.ruleAsWritten(capsule, name)
	if err == nil {
		r.Rule, err = v.Tuned(capsule, r.Rule)
	}
	return r, err
}

func (v View) ruleAsWritten(capsule, name string) (Installed, error) {
	r, found, err := ruleTable.Get(v, ruleKey(capsule, name))
	if !found && err == nil {
		r, found, err = behindTable.Get(v, ruleKey(capsule, name))
	}
	if !found && err == nil {
		err = fmt.Errorf("rule %.80q: %w", name, ErrNotFound)
	}
	return r, err
}

// Rules returns the installed rules as tuned, local ones first.
func (v View) Rules() ([]Installed, error) {
	installed := []Installed{}
	suspended, err := v.Suspended()
	for _, table := range []table.Of[Installed]{ruleTable, behindTable} {
		records, listErr := table.List(v, "")
		err = cmp.Or(err, listErr)
		for _, record := range records {
			r := record.Value
			if r.Shadow = r.Shadow || suspended && r.Capsule != ""; err == nil {
				r.Rule, err = v.Tuned(r.Capsule, r.Rule)
			}
			installed = append(installed, r)
		}
	}
	slices.SortStableFunc(installed, func(a, b Installed) int { return cmp.Compare(flag(a.Capsule != ""), flag(b.Capsule != "")) })
	return installed, err
}

func aliasKey(a rules.Alias) string {
	return strings.Join([]string{string(a.Kind), a.Name, a.Local, a.Tool}, "\n")
}

// AddAlias makes rules about a.Name apply to a.Local.
func (tx *Tx) AddAlias(a rules.Alias) error {
	if err := a.Validate(); err != nil {
		return fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	tx.rulesChanged = true
	return aliasTable.Set(tx, aliasKey(a), a)
}

// RemoveAlias undoes AddAlias.
func (tx *Tx) RemoveAlias(a rules.Alias) error {
	found, err := aliasTable.Delete(tx, aliasKey(a))
	if err == nil && !found {
		return fmt.Errorf("alias of %.80q to %.80q: %w", a.Name, a.Local, ErrNotFound)
	}
	tx.rulesChanged = true
	return err
}

// Aliases returns the operator's aliases.
func (v View) Aliases() (aliases []rules.Alias, err error) {
	records, err := aliasTable.List(v, "")
	for _, record := range records {
		aliases = append(aliases, record.Value)
	}
	return aliases, err
}

// A ruleBook is the installed rules, ready to judge.
type ruleBook struct {
	all *rules.Set
	// By namespace; "" serves those that no rule is narrowed to.
	enforced, shadow map[string]*rules.Set
	anyShadow        bool
	monitors         []monitor
	failSafes        failSafes // in the writer's book alone
	// loaded has each rule by the entry that installed it, so that the next book need only read what is new.
	loaded   map[int64]loadedRule
	tuningAt int64
}

func setFor(sets map[string]*rules.Set, ns string) *rules.Set { return cmp.Or(sets[ns], sets[""]) }

// ruleBook returns the rules that the writer knows of.
func (v View) ruleBook() (*ruleBook, error) { return v.bookOf(nil, &v.store.compiler, ruleTable) }

// A loadedRule is an installed rule, as tuned and compiled.
type loadedRule struct {
	*Installed
	program *rules.Program
	key     string // in the compiler
}

func (v View) loadRule(compiler *compiler, from table.Of[Installed], seq int64) (loadedRule, error) {
	r, err := from.At(v, seq)
	if err == nil {
		r.Rule, err = v.Tuned(r.Capsule, r.Rule)
	}
	if err != nil {
		return loadedRule{}, err
	}
	p, key, err := compiler.program(r.Rule, rules.Reload) // it was checked when it was installed
	if err != nil {
		return loadedRule{}, fmt.Errorf("installed rule %q: %w", r.Name, err)
	}
	return loadedRule{&r, p.From(r.Origin), key}, nil
}

// fill loads the rules, and returns them in the order of [View.Rules].
func (book *ruleBook) fill(v View, earlier *ruleBook, compiler *compiler, tables []table.Of[Installed]) (_ []loadedRule, err error) {
	if book.tuningAt, err = tuningTable.Version(v); err != nil {
		return nil, err
	} else if earlier == nil || earlier.tuningAt != book.tuningAt {
		earlier = new(ruleBook)
	}
	book.loaded = make(map[int64]loadedRule, len(earlier.loaded))
	var local, adopted []loadedRule
	for _, from := range tables {
		seqs, err := from.Seqs(v)
		if err != nil {
			return nil, err
		}
		for _, seq := range seqs {
			p, known := earlier.loaded[seq]
			if !known {
				p, err = v.loadRule(compiler, from, seq)
			}
			if err != nil {
				return nil, err
			}
			compiler.keep(p.key, p.program)
			if book.loaded[seq] = p; p.Capsule == "" {
				local = append(local, p)
			} else {
				adopted = append(adopted, p)
			}
		}
	}
	return append(local, adopted...), nil
}

// bookOf reads the rules in some tables. earlier is nil, or a book of the same tables that no rollback has outdated.
func (v View) bookOf(earlier *ruleBook, compiler *compiler, tables ...table.Of[Installed]) (*ruleBook, error) {
	book := &ruleBook{enforced: map[string]*rules.Set{}, shadow: map[string]*rules.Set{}}
	installed, fillErr := book.fill(v, earlier, compiler, tables)
	suspended, suspensionErr := v.Suspended()
	aliases, err := v.Aliases()
	if err = cmp.Or(fillErr, suspensionErr, err); err != nil {
		return nil, err
	}
	programs, namespaces := make([]*rules.Program, len(installed)), map[string]bool{"": true}
	for i := range installed {
		r := &installed[i]
		if suspended && r.Capsule != "" {
			r.Installed = new(*r.Installed)
			r.Shadow = true
		}
		programs[i], book.anyShadow = r.program, book.anyShadow || r.Shadow
		if r.Property != nil {
			book.monitors = append(book.monitors, newMonitor(*r.Installed, r.program, aliases))
		}
		for _, ns := range r.Namespaces {
			namespaces[ns] = true
		}
	}
	compiler.forgetUnused()
	book.all = rules.NewSet(aliases, programs...)
	for ns := range namespaces {
		byMode := map[bool][]*rules.Program{}
		for i, r := range installed {
			if r.AppliesIn(ns) && r.Property == nil {
				byMode[r.Shadow] = append(byMode[r.Shadow], programs[i])
			}
		}
		book.enforced[ns], book.shadow[ns] = rules.NewSet(aliases, byMode[false]...), rules.NewSet(aliases, byMode[true]...)
	}
	return book, nil
}

// rules returns the writer's rule book.
func (tx *Tx) rules() (*ruleBook, error) {
	if tx.store.book != nil {
		return tx.store.book, nil
	}
	return tx.readRules()
}

func (tx *Tx) readRules() (*ruleBook, error) {
	book, err := tx.bookOf(tx.store.book, &tx.store.compiler, ruleTable)
	if tx.store.book = nil; err == nil {
		book.failSafes, err = tx.loadFailSafes()
	}
	if err != nil {
		return nil, err
	}
	tx.store.book = book
	return book, nil
}

func (tx *Tx) reloadRules() error {
	book, err := tx.readRules()
	if err != nil {
		return err
	}
	behind, err := behindTable.Page(tx.View, "", "", 1)
	return cmp.Or(err, tx.refileCalls(book.all), tx.placeShadowCursors(book.anyShadow || len(behind) > 0))
}

// RuleAsWritten returns a local rule without this node's tuning.
func (v View) RuleAsWritten(name string) (Installed, error) { return v.ruleAsWritten("", name) }
