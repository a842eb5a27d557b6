package shell

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Details are what only a [Env.Thorough] reading says of a command.
type Details struct {
	Host string // the machine, container or pod that it runs on, or "" for this one

	// Options has each of its flags with its last value. For an option that the
	// package does not know, that is the word after it, unless that is an option too.
	Options map[string]string
	// Loose has the positions of the Args that may be such a value, and no operand.
	Loose []int
	Vars  map[string]string // the variables that the script has set

	Reads []string // the files that its redirections read
	// Output is what it sends to its Writes and Appends, if the script spells that out.
	Output *string
	// Launches is set if its operands are another command, as sudo's are.
	Launches bool
	// Hidden is set if what it prints does not come back as it is: it goes to a file, a variable or a program that digests it.
	Hidden bool
}

// morePrograms take the place of any others of their names in a thorough reading.
var morePrograms = map[string]*program{
	"parallel": {
		runs:   runsJobs,
		valued: "-j --jobs -P -n --max-args -N -L -a --arg-file -d --delimiter -S --sshlogin --colsep --halt --timeout --joblog --retries",
	},
	"cmd":        {runs: runsSwitched},
	"caffeinate": {runs: runsWords, valued: "-t -w"},
	"gtimeout":   wrappers["timeout"],
	"cross-env":  launcher,
	"dotenv":     {runs: runsWords, valued: "-e -f -c -v"},
	"wsl":        {runs: runsWords, valued: "-d --distribution -u --user"},
	"nix-shell":  {runs: runsOption, script: "--run --command"},
	"bun":        {chdir: "--cwd", subcommands: map[string]*program{"x": npx}},
	"pipx":       {subcommands: map[string]*program{"run": {runs: runsWords, valued: "--spec --python"}}},
	"conda":      {subcommands: map[string]*program{"run": {runs: runsWords, valued: "-n --name -p --prefix", chdir: "--cwd"}}},
	"direnv":     {subcommands: map[string]*program{"exec": {runs: runsWords, ownOperands: 1}}},
	"doppler":    {subcommands: map[string]*program{"run": {runs: runsWords, valued: "-p --project -c --config", script: "--command"}}},
	"sail":       launcher,
	"aws-vault":  {subcommands: map[string]*program{"exec": {runs: runsWords, ownOperands: 1}}},
	"infisical":  {subcommands: map[string]*program{"run": {runs: runsWords, valued: "--env --path", script: "-c --command"}}},
	"railway":    {subcommands: map[string]*program{"run": {runs: runsWords, valued: "-s --service -e --environment"}}},
	"op":         {subcommands: map[string]*program{"run": {runs: runsWords, valued: "--env-file"}}},

	// The script or module that an interpreter runs is a command too: python manage.py flush.
	"python": {runs: runsWords, valued: "-c -W -X", inert: "-c -V --version"},
	"node":   {runs: runsWords, valued: "-e --eval -p --print -r --require --import", inert: "-e --eval -p --print -c --check"},
	"php":    {runs: runsWords, valued: "-r -d -c -S -t", inert: "-r -l -S"},
	"ruby":   {runs: runsWords, valued: "-e -I -r", inert: "-e -c"},

	"curl": {
		valued: "-X --request -d --data --data-raw --data-binary --data-urlencode --json -F --form -H --header -o --output " +
			"-T --upload-file -u --user -A --user-agent -b --cookie -c --cookie-jar -e --referer -m --max-time -w --write-out " +
			"-x --proxy -D --dump-header -K --config --url --connect-timeout --retry --cacert --cert --key --resolve --unix-socket",
		synonyms: programs["curl"].synonyms + " -F=--form -H=--header -I=--head -G=--get",
	},
	"wget": {
		valued:   "-O --output-document -o -P -t -T -U --header --method --post-data --post-file --body-data",
		synonyms: "-O=--output-document",
	},
	"gh": {valued: "-R --repo", keepsValued: true, subcommands: map[string]*program{"api": {
		valued:   "-X --method -f --raw-field -F --field -H --header -q --jq -t --template --input --hostname",
		synonyms: "-X=--method -f=--raw-field -F=--field",
	}}},
	"sed":      {valued: "-e --expression -f --file", synonyms: "-i=--in-place -e=--expression -f=--file"},
	"perl":     {valued: "-e -E -I -M"},
	"awk":      {valued: "-F -v -f"},
	"grep":     searcher,
	"rg":       searcher,
	"head":     {valued: "-n -c"},
	"tail":     {valued: "-n -c"},
	"cut":      {valued: "-d -f -c -b"},
	"sort":     {valued: "-o --output -k -t", synonyms: "-o=--output"},
	"iconv":    {valued: "-f -t -o"},
	"mkdir":    {valued: "-m --mode"},
	"mktemp":   {valued: "-p --suffix", synonyms: "-p=--tmpdir"},
	"touch":    {valued: "-d -r -t"},
	"install":  {valued: "-m --mode -o --owner -g --group -t"},
	"truncate": {valued: "-s --size -r --reference", synonyms: "-s=--size"},
	"thymus":   {valued: "--data --config -n --ns --why --author --choose --discard --reason -m --message -o --out --title"},
}

var searcher = &program{
	valued:   "-e --regexp -f --file -A -B -C -m -g --glob -t --type --include --exclude --exclude-dir",
	synonyms: "-e=--regexp -f=--file",
}

// ThoroughWords is [Words] for a thorough reading.
func ThoroughWords() []string {
	return wordsIn(appendTable(append(Words(), "python2 python3 rev-parse --show-toplevel", passersOn, counting), morePrograms))
}

// versioned matches python3.12, and prisma@5 as npx takes it.
var versioned = regexp.MustCompile(`^(python)[\d.]*$|^([\w.-]+)(?:@[\w.^~-]+|\.cmd)$`)

func (w *walker) programNamed(name string) (string, *program) {
	if w.thorough {
		if found := versioned.FindStringSubmatch(name); found != nil {
			name = found[1] + found[2]
		}
		if p := morePrograms[name]; p != nil {
			return name, p
		}
	}
	return name, cmp.Or(programs[name], wrappers[name], ordinary)
}

// maxVars is the most variables that a script may set for its commands to list them.
const maxVars = 64

func (w *walker) details(c call, in setting) Details {
	if !w.thorough || !w.spend(in.reads...) {
		return Details{}
	}
	d := Details{Host: in.host, Loose: c.loose, Reads: in.reads, Options: make(map[string]string, len(c.flags))}
	d.Launches = c.program != nil && c.program.runs != runsNothing
	for _, flag := range c.flags {
		d.Options[spell(flag)] = ""
	}
	for _, option := range slices.Concat(c.guesses, c.values) {
		d.Options[spell(option.flag)] = spell(option.value)
		for _, other := range c.program.implied(option.flag) {
			d.Options[other] = spell(option.value)
		}
	}
	if len(w.vars) > 0 && len(w.vars) <= maxVars {
		d.Vars = map[string]string{}
		for name, value := range w.vars {
			if len(value) == 1 && len(value[0]) <= 1024 && w.spend(name) {
				d.Vars[name] = spell(value[0])
			}
		}
	}
	return d
}

// noteWritten gives the commands from index first on the output that their statement has redirected.
func (w *walker) noteWritten(first int, out output) {
	if !w.thorough || out.partial {
		return
	}
	text := spell(out.text)
	for i := range w.commands[first:] {
		if c := &w.commands[first+i]; c.Output == nil {
			c.Output = &text
		}
	}
}

// hide marks some of the commands found so far as [Details.Hidden].
func (w *walker) hide(from, to int) {
	for i := from; w.thorough && i < to; i++ {
		w.commands[i].Hidden = true
	}
}

// passersOn print lines of their input unchanged, or in a form that is as good.
const passersOn = "cat tee grep egrep rg head tail sort uniq less more jq base64 tr column nl findstr Select-String"

// hideDigested hides the stages of a pipeline that come before the last one which keeps its input to itself.
// starts has the position of each stage's first command.
func (w *walker) hideDigested(starts []int) {
	for _, start := range slices.Backward(starts[1:]) {
		if start == len(w.commands) {
			continue
		}
		if c := &w.commands[start]; c.Hidden || !listed(passersOn, c.Name) || c.OnlyCounts() {
			w.hide(starts[0], start)
			return
		}
	}
}

// OnlyCounts reports whether a command is a search that shows no line.
func (c *Command) OnlyCounts() bool {
	return listed("grep egrep rg", c.Name) && slices.ContainsFunc(c.Flags, func(flag string) bool { return listed(counting, flag) })
}

const counting = "-c -q -l -L -o --count --quiet --files-with-matches"

// goElsewhere moves to another machine. A container starts in a directory of its image's choosing.
func (w *walker) goElsewhere(c call, in setting) setting {
	if c.subcommands < len(c.operands) {
		in.host = spell(c.operands[c.subcommands])
	}
	if !c.program.login && len(c.chdirs) == 0 {
		w.dir = "$WORKDIR"
	}
	in.reads, in.writes, in.appends = nil, nil, nil // those files are here
	return in
}

var jobPlaceholder = regexp.MustCompile(`\{\d?\}`)

// parallel runs a script for each item after ":::", or else for each line of its input.
func (w *walker) parallel(words []string, in setting) {
	items := strings.FieldsFunc(in.input, func(r rune) bool { return r == '\n' })
	if i := slices.Index(words, ":::"); i >= 0 {
		items = slices.DeleteFunc(slices.Clone(words[i:]), func(word string) bool { return word == ":::" })
		words = words[:i]
	}
	in.input = ""
	job := strings.Join(words, " ")
	if len(items) == 0 {
		w.script(job, in)
	}
	for _, item := range items {
		quoted := "'" + strings.ReplaceAll(item, "'", `'\''`) + "'"
		if !w.spend(slices.Repeat([]string{quoted}, strings.Count(job, "{"))...) {
			return
		}
		exit := w.fork()
		switch {
		case job == "":
			w.script(item, in)
		case jobPlaceholder.MatchString(job):
			w.script(jobPlaceholder.ReplaceAllLiteralString(job, quoted), in)
		default:
			w.script(job+" "+quoted, in)
		}
		exit()
	}
}

// mktemp makes up the name of a temporary file, another for each command. A template or a folder may put it anywhere.
func (w *walker) mktemp(c call) output {
	if !w.thorough || slices.Contains(c.flags, "-p") || len(c.operands) > 0 && !slices.Contains(c.flags, "-t") {
		return output{partial: true}
	}
	return output{text: "/tmp/mktemp." + strconv.Itoa(len(w.commands)) + "\n"}
}

// withoutSwitches drops cmd's own, such as /d /c.
func withoutSwitches(words []string) []string {
	for len(words) > 0 && len(words[0]) <= len("//c") && strings.HasPrefix(words[0], "/") {
		words = words[1:]
	}
	return words
}
