package claim

import (
	"bytes"
	"embed"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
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

func (p *Pack) Rule(id string) (Rule, bool) {
	return find(p.Rules, func(r Rule) bool { return r.ID == id })
}

func (p *Pack) Template(id string) (Template, bool) {
	return find(p.Templates, func(t Template) bool { return t.ID == id })
}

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

// A Summary is a pack with only the ids of its templates.
type Summary struct {
	Domain      string   `json:"domain"`
	Version     string   `json:"version"`
	Description string   `json:"description"`
	Templates   []string `json:"templates"`
}

func (p *Pack) Summary() Summary {
	return Summary{p.Domain, p.Version, p.Description, each(p.Templates, func(t Template) string { return t.ID })}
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

const (
	manifestFormat = 1
	maxItems       = 256 // in any list of a manifest
	maxIssues      = 50
)

// Issues is the error of a manifest that can be read, and is wrong.
type Issues []string

func (is Issues) Error() string { return strings.Join(is, "; ") }

func (is *Issues) unless(fine bool, format string, args ...any) {
	if fine || len(*is) == maxIssues {
		return
	}
	if issue := fmt.Sprintf(format, args...); !slices.Contains(*is, issue) {
		*is = append(*is, issue)
	}
}

// ParsePack reads and validates a manifest. A misspelt key would ask for less
// than was meant, so unknown keys are [Issues] too.
func ParsePack(manifest []byte) (*Pack, error) {
	if len(manifest) > MaxSize {
		return nil, fmt.Errorf("the manifest is larger than the limit of %d KiB", MaxSize>>10)
	}
	var header struct{ Format int }
	if err := Decode(manifest, &header); err != nil {
		return nil, err
	}
	if header.Format > manifestFormat {
		return nil, fmt.Errorf("the manifest has format %d and this release reads up to %d; upgrade thymus", header.Format, manifestFormat)
	}
	p := new(Pack)
	if err := Decode(manifest, p); err != nil {
		return nil, err
	}
	if err := UnknownKey(manifest, new(Pack)); err != nil {
		return nil, Issues{err.Error()}
	}
	if issues := p.issues(); len(issues) > 0 {
		return nil, issues
	}
	p.Format = 0 // so that saying 1 does not change the digest
	return p, nil
}

// Decode reads a JSON object, with errors that name the line or the key.
func Decode(data []byte, into any) error {
	v, err := jsonv.Decode(data)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("it is not JSON: line %d: %w", 1+bytes.Count(data[:min(int(syntax.Offset), len(data))], []byte("\n")), err)
	}
	if err != nil {
		return fmt.Errorf("it is not JSON: %w", err)
	}
	if kind := jsonv.Kind(v); kind != "object" {
		return fmt.Errorf("it must be a JSON object, and is of type %s", kind)
	}
	err = jsonv.Unmarshal(data, into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%.80q cannot hold this %.40s", wrong.Field, wrong.Value)
	}
	return err
}

// UnknownKey names the first key of some JSON that [Decode] would pass over.
func UnknownKey(data []byte, into any) error {
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	dec.DisallowUnknownFields()
	if err := dec.Decode(into); err != nil {
		return fmt.Errorf("%.120s", strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}

var nameSyntax = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL\pN][\pL\pN_.-]{0,99}$`) })

// names checks a list of ids, roles or predicates, in which none may repeat.
func (is *Issues) names(where string, names ...string) {
	is.unless(len(names) <= maxItems, "%s: there are more than %d", where, maxItems)
	seen := map[string]bool{}
	for _, name := range names {
		is.unless(nameSyntax().MatchString(name), "%s: %.40q must be 1 to 100 letters, digits, _, . or -", where, name)
		is.unless(!seen[name], "%s: %.40q occurs twice", where, name)
		seen[name] = true
	}
}

func each[T any](items []T, name func(T) string) []string {
	names := []string{}
	for _, item := range items {
		names = append(names, name(item))
	}
	return names
}

func (p *Pack) issues() (is Issues) {
	is.names("domain", p.Domain)
	is.names("version", p.Version)
	is.unless(strings.TrimSpace(p.Description) != "", "description is missing")
	is.names("axioms", each(p.Axioms, func(a Axiom) string { return a.ID })...)
	is.names("inference_rules", each(p.Rules, func(r Rule) string { return r.ID })...)
	is.names("claim_templates", each(p.Templates, func(t Template) string { return t.ID })...)
	is.names("consistency_constraints", each(p.Constraints, func(c Constraint) string { return c.ID })...)
	is.names("evidence", each(p.Evidence, func(r Requirement) string { return r.Role })...)
	if len(is) > 0 {
		return is // what follows names things by these ids
	}
	roles := map[string]bool{}
	for _, r := range p.Rules {
		is.names("rule "+r.ID, append([]string{r.Conclusion}, r.Premises...)...)
		is.unless(len(r.Premises) > 0, "rule %s has no premises; make it an axiom", r.ID)
		for _, role := range r.Premises {
			roles[role] = true
		}
	}
	for _, t := range p.Templates {
		is.template(p, t)
		for _, role := range slices.Concat(t.Required, t.Optional) {
			roles[role] = true
		}
	}
	for _, c := range p.Constraints {
		is.names("constraint "+c.ID, c.Contradicts)
		if c.Predicate != "" {
			is.names("constraint "+c.ID, c.Predicate)
		}
	}
	predicates := 0
	for _, r := range p.Evidence {
		is.unless(roles[r.Role], "evidence %s: no template or rule has that role", r.Role)
		is.unless(r.About == "" || r.About == "subject" || r.About == "object", "evidence %s: about must be subject or object", r.Role)
		for _, predicate := range r.Must {
			predicates++
			if predicates > maxItems {
				return append(is, fmt.Sprintf("evidence: there are more than %d predicates", maxItems))
			}
			_, err := compile(predicate)
			is.unless(err == nil, "evidence %s: %v", r.Role, err)
		}
	}
	return is
}

func (is *Issues) template(p *Pack, t Template) {
	where := "template " + t.ID
	is.names(where, slices.Concat([]string{t.Conclusion}, t.Required, t.Optional)...)
	is.names(where, t.Chain...)
	is.unless(t.ID != "direct", "%s: that id is kept for claims with no template", where)
	is.unless(len(t.Required) > 0, "%s requires no premises, so it would prove anything", where)
	is.unless(len(p.Needs(t)) <= maxPremises, "%s needs more than the %d premises that a claim can have", where, maxPremises)
	taken := map[string]string{} // input → the rule that takes it
	for i, id := range t.Chain {
		rule, found := p.Rule(id)
		is.unless(found, "%s: there is no rule %.40q", where, id)
		is.unless(taken[rule.Conclusion] == "",
			"%s: rule %s needs what %s yields, so it must come after it", where, taken[rule.Conclusion], id)
		is.unless(!found || i < len(t.Chain)-1 || rule.Conclusion == t.Conclusion,
			"%s concludes %.40q, but its last rule yields %.40q", where, t.Conclusion, rule.Conclusion)
		for _, input := range rule.Premises {
			taken[input] = id
		}
	}
}

// A Validation is AgentState's report on a manifest.
type Validation struct {
	Valid  bool   `json:"valid"`
	Key    string `json:"key,omitempty"`
	Issues Issues `json:"issues,omitempty"`
}

// Validate is [ParsePack] as a report. The error is set too if the manifest cannot be read at all.
func Validate(manifest []byte) (Validation, error) {
	pack, err := ParsePack(manifest)
	if issues, ok := errors.AsType[Issues](err); ok {
		return Validation{Issues: issues}, nil
	}
	if err != nil {
		return Validation{Issues: Issues{err.Error()}}, err
	}
	return Validation{Valid: true, Key: pack.Key()}, nil
}
