package rules

import "github.com/thymus-network/thymus/statecore/rules/internal/dialect"

// Reference describes the rule language briefly, for a model that is to write in it.
func Reference() string { return keysReference + "\n" + dialect.Reference() }

const keysReference = `A rule says which events must not happen. It is judged before the event takes effect. Its keys are:
- name: a few lower-case words with hyphens.
- description: one sentence on what it catches.
- match: which events it looks at, as {tool: NAME}, {op: put, type: NAME}, {op: delete, type: NAME} or {role: NAME}. ` +
	`A NAME may be a list, and * in it is any text.
- params: optional named limits and lists, which each team can tune. Read them as params.NAME.
- let: optional named parts of the condition, each an expression. They may use each other.
- when: the condition, in CEL. Write it and each named part as a YAML block, after "when: |".
- action: deny, or ask, which holds the event for a person. Use ask where a person could well mean it.
- message: what the stopped agent should do instead, in at most 280 characters.

If a missing field decides the answer, the rule does not match: neither args.x == 1 nor args.x != 1 holds without x.
has(args.x) tests for a field, and args.?x.orValue(0) gives a default. In filter, count, sum, latest, since and streak,
an element that lacks a field fails the test. Any other fault, such as "a" > 1, is an evaluation error.
Numbers go by value, and 7 / 2 is 3.5. A call that a rule stops leaves the history.
`
