package statecore

import (
	"cmp"
	"sync"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/rules"
)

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

// keep notes that a program is in use.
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
