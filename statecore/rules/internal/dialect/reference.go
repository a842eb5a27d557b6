package dialect

import (
	"fmt"
	"strings"

	"cel.dev/cel-go/cel"

	"github.com/thymus-network/thymus/internal/base/alias"
	"github.com/thymus-network/thymus/internal/base/jsonv"
)

// Reference describes the language of conditions, briefly, for a model. The names
// and types come from the tables that the compiler goes by.
func Reference() string {
	var b strings.Builder
	b.WriteString("Variables:\n")
	for _, name := range jsonv.Keys(variables) {
		fmt.Fprintf(&b, "- %s (%s): %s\n", name, typeName(variables[name]), variableMeanings[name])
	}
	b.WriteString("\nRecords:\n")
	for _, record := range jsonv.Keys(recordFields) {
		var fields []string
		for _, name := range jsonv.Keys(recordFields[record]) {
			fields = append(fields, name+": "+typeName(recordFields[record][name]))
		}
		fmt.Fprintf(&b, "- %s {%s}. %s\n", record, strings.Join(fields, ", "), recordMeanings[record])
	}
	b.WriteString("\nFunctions, beside CEL's operators and its macros has, all, exists and exists_one. There are no others:\n")
	var plain []string
	for _, name := range Functions() {
		if meaning := meaningOf(name); meaning != "" {
			fmt.Fprintf(&b, "- %s\n", meaning)
		} else {
			plain = append(plain, name)
		}
	}
	fmt.Fprintf(&b, "- as usual in CEL: %s\n", strings.Join(plain, ", "))
	b.WriteString("\nAliases. The first name of a line stands for the others, in a match, in calls() and as an argument:\n")
	for _, group := range alias.Tools {
		fmt.Fprintf(&b, "- tool %s\n", strings.Join(group, ", "))
	}
	for _, group := range alias.Args {
		fmt.Fprintf(&b, "- argument %s\n", strings.Join(group, ", "))
	}
	return b.String()
}

func typeName(t *cel.Type) string {
	return strings.NewReplacer("dyn", "any", "google.protobuf.Timestamp", "time").Replace(t.String())
}

var variableMeanings = map[string]string{
	"event":  "the event being judged. It has no result yet",
	"args":   "a call's arguments",
	"body":   "the body that a put writes",
	"prev":   "the object's body before this write, or null",
	"now":    "the event's time; absent if it has none",
	"params": "the rule's parameters",
	"cwd":    "the agent's directory",
	"home":   "the user's home directory",
}

var recordMeanings = map[string]string{
	"event": `status is "pending", "ok" or "error". uncertain means that a call has no result, timed out or lost its connection. ` +
		`context has cwd and home. The history holds only what was let through.`,
	"command": `It is like a process, but knows fewer programs. writes and appends are the files of > and >>.`,
	"process": `name is the base name, and argv the words after it; line is all of them. args are the operands, subcommand first, ` +
		`and paths the same resolved against dir. flags has each option without its value, and options maps each to its value. ` +
		`host is the ssh host or container, or "". vars are those that the script has set. ` +
		`branch is the git branch there, or "" if unknown. ` +
		`verb is the word that says what it does, such as "delete" or "list". shown means that the agent sees what it prints. ` +
		`scratch means that dir is temporary. ` +
		`orphans, absent unless recorded, is how many commits git branch -D or git reset --hard would leave on no branch.`,
	"file": `path is resolved. by is the program, ">", ">>", or read_file, write_file, edit_file, apply_patch or delete_file; ` +
		`a write by "git" throws uncommitted changes away. whole means that all of it is read, replaced or deleted. ` +
		`literal means that the call spells out the text, as added. removed is the text that goes, ` +
		`and before what the run last saw in it. ` +
		`calls are those that read or wrote it. These are true only if recorded or shown by the run: exists; seen (read); ` +
		`made (by this run); saved (nothing would be lost: it is missing, or git has it); ignored (by git); scratch (temporary). ` +
		`own means that all which would be lost is this run's work, and shown that the agent sees what is read. ` +
		`size is absent unless recorded.`,
	"request": "method is in upper case, and host in lower case without a port.",
	"query": `text is in lower case with strings emptied. verb is such as "delete" or "drop", object such as "table" or "column", ` +
		`and table the name. all_rows means a delete, update or truncate with no condition. made means that this run created it.`,
	"project":  `start is the directory that the run began in. Unless they were recorded, root is the same, and the rest are empty.`,
	"exchange": `state is "answered", "waiting", "abandoned", "late", "orphaned" or "repeated".`,
	"member":   "It is a value inside another.",
}

// meaningOf returns "" for a function or macro that is as in plain CEL.
func meaningOf(name string) string {
	if f := functions()[name]; f != nil {
		return f.doc
	}
	return macroMeanings[name]
}
