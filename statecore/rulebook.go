package statecore

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/rules"
	"github.com/thymus-network/thymus/statecore/table"
)

type ruleBook struct {
	all *rules.Set
	// By namespace; "" serves those that no rule is narrowed to.
	enforced, shadow map[string]*rules.Set
	anyShadow        bool
	monitors         []installedMonitor
	failSafes        failSafes // in the writer's book alone
	// loaded has each rule by the entry that installed it, so that the next book need only read what is new.
	loaded   map[int64]loadedRule
	tuningAt int64
}

func setFor(sets map[string]*rules.Set, ns string) *rules.Set { return cmp.Or(sets[ns], sets[""]) }

type loadedRule struct {
	*Installed
	program *rules.Program
	key     string // in the compiler
}

func (v View) loadRule(compiler *compiler, from table.Of[Installed], seq int64) (loadedRule, error) {
	r, err := from.At(v, seq)
	if err != nil {
		return loadedRule{}, err
	}
	if r.Rule, err = v.Tuned(r.Capsule, r.Rule); err != nil {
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
	}
	if earlier == nil || earlier.tuningAt != book.tuningAt {
		earlier = new(ruleBook)
	}
	book.loaded = make(map[int64]loadedRule, len(earlier.loaded))
	var local, adopted []loadedRule
	for _, from := range tables {
		records, err := v.db.Records(string(from), "")
		if err != nil {
			return nil, err
		}
		for _, record := range records {
			p, known := earlier.loaded[record.Seq]
			if !known {
				if p, err = v.loadRule(compiler, from, record.Seq); err != nil {
					return nil, err
				}
			}
			compiler.keep(p.key, p.program)
			book.loaded[record.Seq] = p
			if p.Capsule == "" {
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
	installed, err := book.fill(v, earlier, compiler, tables)
	if err != nil {
		return nil, err
	}
	suspended, err := v.Suspended()
	if err != nil {
		return nil, err
	}
	aliases, err := v.Aliases()
	if err != nil {
		return nil, err
	}
	programs := make([]*rules.Program, len(installed))
	namespaces := map[string]bool{"": true}
	for i := range installed {
		r := &installed[i]
		if suspended && r.Capsule != "" {
			r.Installed = new(*r.Installed)
			r.Shadow = true
		}
		programs[i] = r.program
		book.anyShadow = book.anyShadow || r.Shadow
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
		for _, r := range installed {
			if r.AppliesIn(ns) && r.Property == nil {
				byMode[r.Shadow] = append(byMode[r.Shadow], r.program)
			}
		}
		book.enforced[ns] = rules.NewSet(aliases, byMode[false]...)
		book.shadow[ns] = rules.NewSet(aliases, byMode[true]...)
	}
	return book, nil
}

func (tx *Tx) rules() (*ruleBook, error) {
	if tx.store.book != nil {
		return tx.store.book, nil
	}
	return tx.readRules()
}

func (tx *Tx) readRules() (*ruleBook, error) {
	book, err := tx.bookOf(tx.store.book, &tx.store.compiler, ruleTable)
	tx.store.book = nil
	if err != nil {
		return nil, err
	}
	if book.failSafes, err = tx.readFailSafes(); err != nil {
		return nil, err
	}
	tx.store.book = book
	tx.store.lastBook.Store(book)
	return book, nil
}

func (tx *Tx) reloadRules() error {
	book, err := tx.readRules()
	if err != nil {
		return err
	}
	if err := tx.reindexCalls(book.all); err != nil {
		return err
	}
	unknownToWriter, err := tx.db.RecordPage(string(shadowTable), "", "", 1)
	if err != nil {
		return err
	}
	return tx.w.SetShadowing(book.anyShadow || len(unknownToWriter) > 0)
}

// A compiler remembers programs, so that changing one rule does not compile all again.
type compiler struct {
	mu           sync.Mutex
	used, unused map[string]*rules.Program // since forgetUnused
}

// compile checks a rule that is about to be installed.
func (c *compiler) compile(r rules.Rule) (*rules.Program, error) {
	p, _, err := c.program(r, rules.Compile)
	return p, err
}

// program returns a rule's program and its key, and calls prepare if it has none.
func (c *compiler) program(r rules.Rule, prepare func(rules.Rule) (*rules.Program, error)) (_ *rules.Program, key string, _ error) {
	value, err := jsonv.From(r)
	if err != nil {
		return nil, "", err
	}
	key = string(jsonv.Encode(value))
	c.mu.Lock()
	p := cmp.Or(c.used[key], c.unused[key])
	c.mu.Unlock()
	if p == nil {
		if p, err = prepare(r); err != nil {
			return nil, "", err
		}
	}
	c.keep(key, p)
	return p, key, nil
}

func (c *compiler) keep(key string, p *rules.Program) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.used == nil {
		c.used = make(map[string]*rules.Program, len(c.unused))
	}
	c.used[key] = p
}

// forgetUnused drops the programs that were not asked for since it was last called.
func (c *compiler) forgetUnused() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.used, c.unused = nil, c.used
}
