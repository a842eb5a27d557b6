package effect

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/thymus-network/thymus/internal/base/alias"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules/shell"
)

// Hundreds of programs and tools say what they do with the same few verbs.
const (
	// A mild verb may also end the name of a thing, as in "access-list delete".
	mildVerbs = "get list ls show describe view help explain read cat find search grep query fetch lookup check info inspect " +
		"diff plan preview validate verify test print status wait watch download export generate can draft " +
		"create add new put set update edit patch write save upload append insert replace apply install upgrade import copy cp " +
		"checkout checks stash tail serve build invoke lsd clone close open review restore undelete recover " +
		"enable start comment commit push merge rebase sync move rename pay charge book"
	// These are as often the name of a service or a thing, as in "gh release delete".
	nounVerbs   = "deploy release post message schedule transfer logs run"
	strongVerbs = "delete del remove rm rmi rb destroy terminate purge drop wipe erase truncate nuke teardown obliterate expunge " +
		"unsubscribe deallocate uninstall undeploy unpublish yank deprecate deregister unregister decommission deprovision " +
		"forget trash empty clear flush " +
		"prune reset revoke disable deactivate suspend cancel stop kill shutdown poweroff reboot restart detach disassociate unset " +
		"rotate regenerate renew rollback archive ban publish send reply forward broadcast promote refund"
)

type verbKind int

const (
	noVerb verbKind = iota
	nounVerb
	mildVerb
	strongVerb
)

var verbs = func() map[string]verbKind {
	kinds := map[string]verbKind{}
	for kind, list := range []string{nounVerb: nounVerbs, mildVerb: mildVerbs, strongVerb: strongVerbs} {
		for verb := range strings.FieldsSeq(list) {
			kinds[verb] = verbKind(kind)
		}
	}
	return kinds
}()

// verbIn returns the first sure verb in some names or, failing that, the first that may be a noun.
func verbIn(names ...string) string {
	doubtful := ""
	for _, name := range names {
		for i, word := range wordsOf(name) {
			switch kind := verbs[word]; {
			case kind == strongVerb, kind == mildVerb && i == 0:
				return word
			case kind > verbs[doubtful]:
				doubtful = word
			}
		}
	}
	return doubtful
}

// maxName is the longest name that may have a verb, in bytes.
const maxName = 80

// wordsOf splits delete-table, apps:destroy and deleteIssue into words in lower case. A path or a sentence has none.
func wordsOf(name string) []string {
	if len(name) > maxName || strings.ContainsAny(name, "/\\ =$@") {
		return nil
	}
	var spaced strings.Builder
	previous := ' '
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
}

var cmdlet = regexp.MustCompile(`^[A-Z][a-z]+-[A-Z]`)

// maxSubcommands is how many operands may come before a command's verb.
const maxSubcommands = 6

// textTools take any word for their data.
const textTools = "echo printf cat head tail less grep egrep rg ag ack sed awk jq yq find fd ls tree cd which man wc sort diff tee touch " +
	"mkdir cp mv ln rm stat du pytest jest vitest"

// subcommandsOf returns the operands that may name what a command does, and not what it does that to.
func subcommandsOf(c *shell.Command) (names []string) {
	if c.Name == "aws" { // a service, and then its operation
		return c.Args[min(len(c.Args), 1):min(len(c.Args), 2)]
	}
	afterNoun := false
	for _, arg := range c.Args[:min(len(c.Args), maxSubcommands)] {
		first, rest, compound := strings.Cut(strings.ReplaceAll(arg, "_", "-"), "-")
		switch {
		case arg == "" || !unicode.IsLower(rune(arg[0])) || strings.Contains(arg, ".") || strings.HasSuffix(arg, ":"):
		case strings.Contains(arg, ":"), !compound:
			names = append(names, arg)
		case rest != "" && !afterNoun: // as in delete-asset, but not in "logs delete-user" or password-reset
			names = append(names, first)
		}
		afterNoun = afterNoun || verbs[arg] == nounVerb && arg != "release"
	}
	return names
}

func verbOf(c *shell.Command) string {
	if c.Launches || oneOf(c.Name, textTools) {
		return ""
	}
	names := subcommandsOf(c)
	if cmdlet.MatchString(c.Name) {
		names = []string{c.Name}
	}
	if verb := verbIn(names...); verb != "" {
		return verb
	}
	// Some take it as an option: kafka-topics --delete.
	for _, flag := range c.Flags {
		word, _, _ := strings.Cut(strings.TrimPrefix(flag, "--"), "-")
		if oneOf(word, "list describe delete destroy purge remove") {
			return word
		}
	}
	return ""
}

// Verb returns the word by which a tool's name says what it does or, for a tool of many uses, an argument such as action.
func Verb(call *event.Event) string {
	if alias.IsShell(call.Tool) {
		return ""
	}
	_, tool := ServerAndTool(call)
	f := finder{call: call}
	action, _ := f.arg("action operation op method").(string)
	named, asked := verbIn(tool), verbIn(action)
	if asked != "" && (verbs[named] <= nounVerb || named == "write") {
		return asked
	}
	return named
}
