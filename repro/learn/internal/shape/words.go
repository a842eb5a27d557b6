package shape

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/thymus-network/thymus/internal/base/jsonv"
)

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
