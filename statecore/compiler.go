package statecore

import (
	"sync"

	"github.com/thymus-network/thymus/internal/jsonv"
	"github.com/thymus-network/thymus/statecore/rules"
)

// A compiler remembers programs, so that changing one rule does not compile all again.
type compiler struct {
	mu           sync.Mutex
	used, unused map[string]*rules.Program // since forgetUnused
}

// compile checks a rule that is about to be installed.
func (c *compiler) compile(r rules.Rule) (*rules.Program, error) { return c.program(r, rules.Compile) }

// reload is for one that is installed, and so has been checked.
func (c *compiler) reload(r rules.Rule) (*rules.Program, error) { return c.program(r, rules.Reload) }

func (c *compiler) program(r rules.Rule, prepare func(rules.Rule) (*rules.Program, error)) (*rules.Program, error) {
	value, err := jsonv.From(r)
	if err != nil {
		return nil, err
	}
	key := string(jsonv.Encode(value))
	c.mu.Lock()
	defer c.mu.Unlock()
	p := c.used[key]
	if p != nil {
		return p, nil
	}
	if p = c.unused[key]; p == nil {
		if p, err = prepare(r); err != nil {
			return nil, err
		}
	}
	if c.used == nil {
		c.used = map[string]*rules.Program{}
	}
	c.used[key] = p
	return p, nil
}

// forgetUnused drops the programs that were not asked for since it was last called.
func (c *compiler) forgetUnused() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.used, c.unused = nil, c.used
}
