package claim

import (
	"embed"
	"encoding/hex"
	"io/fs"
	"slices"
	"sync"

	"github.com/zeebo/blake3"

	"github.com/thymus-network/thymus/internal/base/jsonv"
)

// A Pack says what proves what in one domain. Once it is in use it never
// changes; a correction is a new version.
type Pack struct {
	Format      int           `json:"format,omitempty"` // of the manifest; 1 if absent
	Domain      string        `json:"domain"`
	Version     string        `json:"version"`
	Description string        `json:"description"`
	Axioms      []Axiom       `json:"axioms,omitempty"`
	Rules       []Rule        `json:"inference_rules,omitempty"`
	Templates   []Template    `json:"claim_templates,omitempty"`
	Constraints []Constraint  `json:"consistency_constraints,omitempty"`
	Evidence    []Requirement `json:"evidence,omitempty"`
}

// An Axiom is taken as true by all who use the pack.
type Axiom struct {
	ID        string `json:"id"`
	Statement string `json:"statement"`
}

// A Rule yields its conclusion from all of its premises, which are roles or other rules' conclusions.
type Rule struct {
	ID          string   `json:"id"`
	Description string   `json:"description,omitempty"`
	Premises    []string `json:"premises"`
	Conclusion  string   `json:"conclusion"`
}

// A Template is one kind of claim, and the rules that prove it in order.
type Template struct {
	ID          string   `json:"id"`
	Description string   `json:"description"`
	Required    []string `json:"required_premises"`
	Optional    []string `json:"optional_premises,omitempty"`
	Conclusion  string   `json:"conclusion_predicate"`
	Chain       []string `json:"inference_chain,omitempty"`
}

// A Constraint keeps two predicates from standing for the same subject and
// object. If they are one predicate, a subject has it in one way only.
type Constraint struct {
	ID          string `json:"id"`
	Description string `json:"description"`
	Predicate   string `json:"predicate,omitempty"` // by default, every other that a template concludes
	Contradicts string `json:"contradicts_predicate"`
}

// A Requirement lets a role be filled only by the current version of an object
// in the claim's own namespace, and only for as long as it is current.
type Requirement struct {
	Role  string `json:"role"`
	Type  string `json:"type,omitempty"`
	About string `json:"about,omitempty"` // "subject" or "object": which one the object's id must be
	Must  []any  `json:"must,omitempty"`  // predicates, as in a consequence
}

// Key is the name by which claims refer to the pack.
func (p *Pack) Key() string { return p.Domain + "/" + p.Version }

// Digest identifies the pack's content, whatever its layout.
func (p *Pack) Digest() string {
	content, _ := jsonv.From(p) // it was read from JSON
	sum := make([]byte, 32)
	blake3.DeriveKey("thymus domain pack v1", jsonv.Encode(content), sum)
	return hex.EncodeToString(sum)
}

// Rule finds a rule by its id.
func (p *Pack) Rule(id string) (Rule, bool) {
	return find(p.Rules, func(r Rule) bool { return r.ID == id })
}

// Template finds a template by its id.
func (p *Pack) Template(id string) (Template, bool) {
	return find(p.Templates, func(t Template) bool { return t.ID == id })
}

// Requirement finds what is required of a role.
func (p *Pack) Requirement(role string) (Requirement, bool) {
	return find(p.Evidence, func(r Requirement) bool { return r.Role == role })
}

func find[T any](items []T, wanted func(T) bool) (item T, found bool) {
	if i := slices.IndexFunc(items, wanted); i >= 0 {
		return items[i], true
	}
	return item, false
}

// Needs returns every role that a claim of the template must fill: those that
// it requires, and then what else its rules take and do not derive.
func (p *Pack) Needs(t Template) []string {
	needs, covered := slices.Clone(t.Required), map[string]bool{}
	for _, role := range needs {
		covered[role] = true
	}
	for _, id := range t.Chain {
		rule, _ := p.Rule(id)
		for _, input := range rule.Premises {
			if !covered[input] {
				needs, covered[input] = append(needs, input), true
			}
		}
		covered[rule.Conclusion] = true
	}
	return needs
}

// A Summary lists a pack.
type Summary struct {
	Domain      string   `json:"domain"`
	Version     string   `json:"version"`
	Description string   `json:"description"`
	Templates   []string `json:"templates"`
}

// Summary returns the pack with only the ids of its templates.
func (p *Pack) Summary() Summary {
	s := Summary{Domain: p.Domain, Version: p.Version, Description: p.Description, Templates: []string{}}
	for _, t := range p.Templates {
		s.Templates = append(s.Templates, t.ID)
	}
	return s
}

//go:embed packs/*.json
var manifests embed.FS

// BuiltIn returns the packs that every node has, by key. They must not be changed.
func BuiltIn() map[string]*Pack { return builtIn() }

var builtIn = sync.OnceValue(func() map[string]*Pack {
	packs := map[string]*Pack{}
	names, _ := fs.Glob(manifests, "packs/*")
	for _, name := range names {
		data, _ := manifests.ReadFile(name)
		pack, err := ParsePack(data)
		if err != nil {
			panic(name + ": " + err.Error())
		}
		packs[pack.Key()] = pack
	}
	return packs
})
