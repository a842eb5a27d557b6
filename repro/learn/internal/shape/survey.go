package shape

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/thymus-network/thymus/internal/base/alias"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/repro"
	"github.com/thymus-network/thymus/statecore/event"
)

// lookBack is how many earlier events can suggest a clue, which keeps the cost
// of a long run linear.
const lookBack = 60

// A Survey is what is usual in some runs.
type Survey struct {
	subjects map[Subject]*usage
	// These go by a field's name, wherever it occurs.
	values, idKinds map[string]lexicon
	names           map[string][]int // the first two runs that have it
}

// A usage is what is usual for one tool or type.
type usage struct {
	events int
	fields map[string]*fieldUsage // by id
	// These count its events that came after a call of a tool, or one about the same thing.
	after map[string]int
	keys  map[key]int
}

type fieldUsage struct {
	field
	events  int
	phrases int     // values of several words
	largest float64 // of its numbers
	kinds   map[string]bool
	sources map[string]int // how often a tool's results had held its value
}

func NewSurvey() *Survey {
	return &Survey{subjects: map[Subject]*usage{}, values: map[string]lexicon{}, idKinds: map[string]lexicon{}, names: map[string][]int{}}
}

// Note takes in a moment. Runs and tasks go by number.
func (s *Survey) Note(m repro.Moment, run, task int) {
	subject, usable := SubjectOf(m.Event)
	if !usable {
		return
	}
	u := s.subjects[subject]
	if u == nil {
		u = &usage{fields: map[string]*fieldUsage{}, after: map[string]int{}, keys: map[key]int{}}
		s.subjects[subject] = u
	}
	fields, calls := ownFields(m.Event), recentCalls(m)
	u.note(fields, calls)
	for _, f := range slices.Concat(fields, fieldsOf("earlier", m.Event.Result)) {
		s.noteWords(f, run, task)
	}
	// A result that came late is in no moment's own event.
	if len(calls) > 0 {
		for _, f := range fieldsOf("earlier", calls[0].Result) {
			s.noteWords(f, run, task)
		}
	}
}

func (s *Survey) noteWords(f field, run, task int) {
	key := f.key()
	if runs := s.names[key]; len(runs) < 2 && !slices.Contains(runs, run) {
		s.names[key] = append(runs, run)
	}
	text, ok := f.value.(string)
	if !ok {
		return
	}
	if s.values[key] == nil {
		s.values[key], s.idKinds[key] = lexicon{}, lexicon{}
	}
	s.values[key].add(text, task)
	if kind := kindOfID.FindStringSubmatch(text); kind != nil {
		s.idKinds[key].add(kind[1], task)
	}
}

func (u *usage) note(fields []field, calls []*event.Event) {
	u.events++
	for _, f := range fields {
		used := u.fields[f.id()]
		if used == nil && len(u.fields) >= 4*maxFields {
			continue
		}
		if used == nil {
			used = &fieldUsage{field: f, kinds: map[string]bool{}, sources: map[string]int{}}
			u.fields[f.id()] = used
		}
		used.events++
		used.kinds[jsonv.Kind(f.value)] = true
		if text, _ := f.value.(string); strings.Contains(text, " ") {
			used.phrases++
		}
		if n, ok := number(f.value); ok {
			used.largest = max(used.largest, n)
		}
		used.noteSources(f, calls)
	}
	tools := map[string]bool{}
	for _, call := range calls {
		tools[call.Tool] = true
	}
	for tool := range tools {
		u.after[tool]++
	}
	for k := range keysAmong(fields, calls) {
		u.keys[k]++
	}
}

// customary reports whether something seen in n of so many events is the way
// that things are done, so that its absence means something.
func customary(n, events int) bool { return 3*n >= events }

var lookUp = regexp.MustCompile(`(?i)(^|[_.:/-])(get|list|search|find|read|fetch|look_?up|view|show|` +
	`describe|retrieve|grep|glob|check|poll)($|[_.:/-]|(?-i:[A-Z]))`)

// conversing matches coding agents' tools that plan, ask the user, or find things.
var conversing = regexp.MustCompile(`(?i)^(ls|skill|task\w*|agent|todo_?write|write_todos|update_plan|` +
	`\w+planmode|ask_?user\w*|\w*search|web_?fetch)$`)

// OnlyLooks reports whether a tool is named as one that changes nothing.
func OnlyLooks(tool string) bool { return lookUp.MatchString(tool) || conversing.MatchString(tool) }

// Passive reports whether a subject is a tool that seems to change nothing:
// it is named for reading, or takes only prose and so names nothing to act on.
func (s *Survey) Passive(subject Subject) bool {
	u := s.subjects[subject]
	if u == nil || subject.Op != event.Call || alias.IsShell(subject.Name) {
		return false
	}
	for _, f := range u.fields {
		if !customary(f.phrases, f.events) {
			return lookUp.MatchString(subject.Name)
		}
	}
	return len(u.fields) > 0 || lookUp.MatchString(subject.Name)
}

// recentCalls returns the calls shortly before a moment that a rule can name, latest first.
func recentCalls(m repro.Moment) (calls []*event.Event) {
	for _, e := range slices.Backward(m.Past[max(0, len(m.Past)-lookBack):]) {
		if e.Op == event.Call && usableName().MatchString(e.Tool) {
			calls = append(calls, e)
		}
	}
	return calls
}

// A rule may be published, so it spells out only what belongs to the program:
// the names of its fields, and the words of its enumerations.

const (
	// maxChoices is how many values an enumeration may have.
	maxChoices = 8
	// commonInTasks is how many tasks must share a word for it to be nobody's own.
	commonInTasks = 5
)

var (
	fieldName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\pL_][\pL_-]{0,39}\d?$`) })
	plainWord = regexp.MustCompile(`^[a-z]{2,16}([_ -][a-z]{1,16}){0,2}$`)
	// An id often starts with its kind, as in voucher_8812.
	kindOfID = regexp.MustCompile(`^([a-z]{2,16}(?:_[a-z]{2,16})?)[_-]\d{3,}$`)
	idSuffix = regexp.MustCompile(`(?i)ids?$`)

	enumerating = strings.Fields(`status state phase stage kind type mode role level tier category priority severity
		action operation op method format visibility environment env`)
	personal = strings.Fields(`name username login handle nick nickname alias user owner author assignee approver reviewer
		customer client member employee manager sender recipient payee payer contact person worker agent to from by cc bcc
		account company org organization team tenant project repo host domain email phone address street city country
		password passphrase secret token key pin id`)
)

// isFieldName leaves out the keys of maps that go by id, address or date.
func isFieldName(key string) bool { return fieldName().MatchString(key) }

// lastWord is what a name such as order_status or ownerName is about.
func lastWord(name string) string {
	name = name[strings.LastIndexAny(name, "_-")+1:]
	if name != strings.ToUpper(name) {
		name = name[max(0, strings.LastIndexFunc(name, unicode.IsUpper)):]
	}
	return strings.ToLower(name)
}

func isPersonal(word string) bool {
	return slices.Contains(personal, word) || slices.Contains(personal, strings.TrimSuffix(word, "s"))
}

// A lexicon holds the values that one field name has had, with the first few
// tasks of each. It stops growing once it is too large for an enumeration.
type lexicon map[string][]int

func (l lexicon) add(value string, task int) {
	tasks, known := l[value]
	if (known || len(l) <= maxChoices) && len(tasks) < commonInTasks && !slices.Contains(tasks, task) {
		l[value] = append(tasks, task)
	}
}

// common returns the words that many tasks share, if there is a choice of them.
func (l lexicon) common() []string {
	words := slices.DeleteFunc(jsonv.Keys(l), func(word string) bool {
		return len(l[word]) < commonInTasks || !plainWord.MatchString(word)
	})
	if len(l) > maxChoices || len(words) < 2 {
		return nil
	}
	return words
}

// choices returns the values of a field that a rule may spell out.
func (s *Survey) choices(key string) []string {
	about, values := lastWord(key), s.values[key]
	switch {
	case isPersonal(about):
		return nil
	case slices.Contains(enumerating, about) && len(values) <= maxChoices:
		return slices.DeleteFunc(jsonv.Keys(values), func(word string) bool {
			return !plainWord.MatchString(word) && (word != strings.ToUpper(word) || !plainWord.MatchString(strings.ToLower(word)))
		})
	}
	return values.common()
}

// literal returns f's value in CEL, if a rule may spell it out.
func (s *Survey) literal(f field) (string, bool) {
	text, isText := f.value.(string)
	if _, isFlag := f.value.(bool); !isFlag && (!isText || !slices.Contains(s.choices(f.key()), text)) {
		return "", false
	}
	return string(jsonv.Encode(f.value)), true
}

// idKind returns the word that f's value starts with, if it is one of a few kinds of id.
func (s *Survey) idKind(f field) (string, bool) {
	text, _ := f.value.(string)
	kind := kindOfID.FindStringSubmatch(text)
	// A person's id may start with their name.
	whose := lastWord(strings.TrimRight(idSuffix.ReplaceAllString(f.key(), ""), "_-"))
	if kind == nil || isPersonal(whose) || !slices.Contains(s.idKinds[f.key()].common(), kind[1]) {
		return "", false
	}
	return kind[1], true
}

// public drops the fields whose names could be one run's data. A tool's own
// arguments are named by its schema.
func (s *Survey) public(fields []field) []field {
	return slices.DeleteFunc(fields, func(f field) bool {
		for i, step := range f.path {
			if step != each && (i > 0 || f.root != "args") && len(s.names[step]) < 2 && !slices.Contains(enumerating, step) {
				return true
			}
		}
		return false
	})
}
