package effect

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/statecore/rules/shell"
)

// program adds what a well-known command does.
func (f *finder) program(c *Command) {
	switch c.Name {
	case "rm", "unlink", "shred", "trash", "rimraf", "Remove-Item", "rmdir", "rd", "del", "erase":
		f.remove(c)
	case "find":
		if c.has("-delete") {
			f.deleteFound(c, c.Name)
		}
	case "cp", "mv", "install", "ln", "rsync", "scp":
		f.copy(c)
	case "tee":
		for _, path := range c.Paths {
			f.write(File{Path: path, By: c.Name, Whole: !c.has("-a"), Literal: c.Input != "", Added: c.Input})
		}
	case "truncate":
		for _, path := range c.Paths {
			f.write(File{Path: path, By: c.Name, Whole: true, Literal: c.option("-s") == "0"})
		}
	case "touch", "mkdir":
		for _, path := range c.Paths {
			f.write(File{Path: path, By: c.Name})
		}
	case "dd":
		f.dd(c)
	case "Set-Content", "Add-Content", "Out-File":
		path := cmp.Or(c.after("-Path"), c.after("-LiteralPath"), c.after("-FilePath"), c.arg(0))
		f.write(File{Path: path, By: c.Name, Whole: c.Name != "Add-Content" && !slices.Contains(c.Argv, "-Append")})
	case "cat", "less", "more", "bat", "nl", "base64", "xxd", "strings", "source", ".", "Get-Content", "sort", "uniq", "cut", "iconv":
		f.readAll(c, c.Paths, true)
		f.write(File{Path: c.option("--output"), By: c.Name, Whole: true})
	case "head", "tail":
		f.readAll(c, c.Paths, false)
	case "grep", "rg", "sed", "jq", "yq":
		f.filter(c)
	case "awk":
		f.filter(c)
		f.code(language{c.Name, scripting}, c.arg(0))
	case "DROP", "TRUNCATE", "DELETE", "UPDATE", "ALTER": // typed into a client that is already running
		f.sql(c.Line(), "", c.Name)
	case "perl":
		f.filter(c)
		f.code(language{c.Name, scripting}, c.option("-e -E"))
	case "ruby", "php":
		f.code(language{c.Name, scripting}, cmp.Or(c.option("-e"), c.option("-r"), c.scriptOnInput()))
	case "bun":
		f.code(javaScript, c.option("-e --eval"))
		f.installedProgram(c)
	case "pnpm", "yarn":
		f.installedProgram(c)
	case "gcloud", "fly", "flyctl":
		if script := c.option("--command -C"); script != "" && slices.Contains(c.Args, "ssh") {
			f.host, f.place.Cwd = c.Name+" ssh", f.place.Resolve("~")
			f.script(script)
		}
	case "robocopy":
		if len(c.Paths) > 1 && slices.ContainsFunc(c.Args, mirrorSwitch.MatchString) {
			f.delete(File{Path: c.Paths[1], By: c.Name, Recursive: true})
		}
	case "apply_patch":
		f.patch(strings.Join(c.Args, "\n") + "\n" + c.Input)
	case "patch":
		f.diff(c.Input)
	case "git":
		f.git(c)
	case "python":
		f.code(python, cmp.Or(c.option("-c"), c.scriptOnInput()))
	case "node":
		f.code(javaScript, cmp.Or(c.option("-e --eval -p --print"), c.scriptOnInput()))
	default:
		f.httpClient(c)
		f.sqlClient(c)
	}
}

// installedProgram reads pnpm prisma migrate reset, where the first operand is none of the package manager's own commands.
func (f *finder) installedProgram(c *Command) {
	const own = "add remove rm uninstall unlink install run exec dlx x test patch env config workspace npm"
	if len(c.Args) > 1 && !c.Launches && !oneOf(c.Args[0], own) {
		f.commands(shell.ParseArgv(c.Argv[slices.Index(c.Argv, c.Args[0]):], f.place))
	}
}

func (c *Command) arg(i int) string {
	if i < len(c.Args) {
		return c.Args[i]
	}
	return ""
}

func (c *Command) scriptOnInput() string {
	if c.arg(0) == "" || c.arg(0) == "-" {
		return c.Input
	}
	return ""
}

// redirections counts each once, though every command of a block or a wrapper has it.
func (f *finder) redirections(c *Command) {
	var before Command
	if c.position > 0 {
		before = f.Commands[c.position-1]
	}
	shared := before.Output == c.Output
	written := File{Literal: c.Output != nil || oneOf(c.Name, ": true")}
	if c.Output != nil {
		written.Added = *c.Output
	}
	for _, path := range c.Reads {
		if !slices.Contains(before.Reads, path) {
			f.read(File{Path: path, By: "<", Whole: true})
		}
	}
	for _, written.Path = range c.Writes {
		if !shared || !slices.Contains(before.Writes, written.Path) {
			written.By, written.Whole = ">", true
			f.write(written)
		}
	}
	for _, written.Path = range c.Appends {
		if !shared || !slices.Contains(before.Appends, written.Path) {
			written.By, written.Whole = ">>", false
			f.write(written)
		}
	}
}

var (
	// everything matches the globs that stand for all of a folder, or for all that is hidden in it.
	everything   = regexp.MustCompile(`^(\*|\*\*|\*\.\*|\.\*|\.\?\?\*|\.\[[!^]\.\]\*)$`)
	mirrorSwitch = regexp.MustCompile(`(?i)^//?(mir|purge)$`)
	windowsFlag  = regexp.MustCompile(`^/[A-Za-z]$`)
	selectsFiles = regexp.MustCompile(`^-(delete|exec|execdir|type|xdev|(min|max)?depth|print0?|[HLP])$`)
)

func (f *finder) remove(c *Command) {
	if c.DryRun() {
		return
	}
	inCmd := oneOf(c.Name, "rmdir rd del erase")
	recursive := c.has("-r -Recurse") || oneOf(c.Name, "trash rimraf")
	if inCmd {
		recursive = slices.Contains(c.Args, "/s") || slices.Contains(c.Args, "/S")
	}
	fed := len(c.Args) == 0 && (c.isFed() || c.Name == "Remove-Item" && len(c.PipedFrom) > 0)
	if (fed || slices.Contains(c.Args, "{}")) && c.Name != "rmdir" { // that takes only what is empty
		f.deleteFed(c, recursive)
	}
	for i, target := range c.Paths {
		if c.Args[i] == "{}" || inCmd && windowsFlag.MatchString(c.Args[i]) {
			continue
		}
		if everything.MatchString(path.Base(target)) {
			target = path.Dir(target)
		}
		f.delete(File{Path: target, By: c.Name, Whole: true, Recursive: recursive})
	}
}

// isFed reports whether a command may get more operands than it spells out.
func (c *Command) isFed() bool {
	return slices.ContainsFunc(c.Wrappers, func(name string) bool { return oneOf(name, "xargs parallel") })
}

// deleteFed is for a command whose targets come from another.
func (f *finder) deleteFed(c *Command, recursive bool) {
	if slices.Contains(c.Wrappers, "find") || slices.Contains(c.PipedFrom, "find") {
		for _, earlier := range slices.Backward(f.Commands) {
			if earlier.Name == "find" {
				// A filter between the two leaves only some of what was found.
				earlier.Flags = slices.Concat(earlier.Flags, c.PipedFrom[min(1, len(c.PipedFrom)):])
				f.deleteFound(&earlier, c.Name)
				return
			}
		}
	}
	f.delete(File{Path: unknown, By: c.Name, Whole: true, Recursive: recursive})
}

// deleteFound takes all under find's starting points, or with any test such as -name, some of it.
func (f *finder) deleteFound(find *Command, by string) {
	whole := !slices.ContainsFunc(find.Flags, func(flag string) bool { return !selectsFiles.MatchString(flag) })
	whole = whole && (!find.has("-type") || oneOf(find.after("-type"), "f d"))
	starts := find.Paths
	if len(starts) == 0 {
		starts = []string{find.Dir}
	}
	for _, start := range starts {
		f.delete(File{Path: start, By: by, Whole: whole, Recursive: true})
	}
}

var onAnotherHost = regexp.MustCompile(`^([\w.@-]{2,}):(.*)$`)

// copy covers cp, mv and their kin. A move writes at both of its ends.
func (f *finder) copy(c *Command) {
	if len(c.Args) < 2 || c.DryRun() {
		return
	}
	last := len(c.Args) - 1
	sources, target := c.Paths[:last], c.Paths[last]
	intoFolder := last > 1 || strings.HasSuffix(c.Args[last], "/") || oneOf(path.Base(c.Args[last]), ". .. ~")
	if folder := c.option("-t --target-directory"); folder != "" && oneOf(c.Name, "cp mv") {
		target, intoFolder = f.place.Resolve(folder), true
		sources = slices.DeleteFunc(slices.Clone(c.Paths), func(source string) bool { return source == target })
	}
	for _, source := range sources {
		if c.Name == "mv" {
			f.write(File{Path: source, By: c.Name})
		} else if c.Name != "ln" {
			f.read(File{Path: source, By: c.Name, Whole: true, Recursive: c.has("-r -a")})
		}
	}
	if remote := onAnotherHost.FindStringSubmatch(c.Args[last]); remote != nil && oneOf(c.Name, "rsync scp") {
		f.host, f.place.Cwd = remote[1], f.place.Resolve("~")
		target = f.place.Resolve(cmp.Or(remote[2], "."))
	}
	for i, source := range sources {
		inside := target + "/" + path.Base(source)
		switch {
		case c.Name == "rsync":
			f.mirror(c, c.Args[i], target, inside)
		case intoFolder:
			f.write(File{Path: inside, By: c.Name, Whole: true})
		default:
			f.write(File{Path: target, By: c.Name, Whole: true})
			// The target may be a folder all the same.
			if hasExtension(source) && !hasExtension(target) {
				f.write(File{Path: inside, By: c.Name, Whole: true})
			}
		}
	}
}

func hasExtension(file string) bool { return strings.LastIndex(path.Base(file), ".") > 0 }

// mirror is rsync, for which a slash after the source means what is in it.
func (f *finder) mirror(c *Command, source, target, inside string) {
	if !strings.HasSuffix(source, "/") && path.Base(source) != "." {
		target = inside
	}
	f.write(File{Path: target, By: c.Name, Recursive: c.has("-r -a")})
	if slices.ContainsFunc(c.Flags, func(flag string) bool { return strings.HasPrefix(flag, "--del") }) {
		f.delete(File{Path: target, By: c.Name, Recursive: true})
	}
}

func (f *finder) dd(c *Command) {
	for _, arg := range c.Args {
		switch key, file, _ := strings.Cut(arg, "="); key {
		case "if":
			f.read(File{Path: file, By: c.Name, Whole: true})
		case "of":
			f.write(File{Path: file, By: c.Name, Whole: true})
		}
	}
}

func (f *finder) readAll(c *Command, paths []string, whole bool) {
	for _, file := range paths {
		if path.Base(file) != "-" {
			f.read(File{Path: file, By: c.Name, Whole: whole})
		}
	}
}

// filter is for a program whose first operand is its pattern or script, unless an option gives that.
func (f *finder) filter(c *Command) {
	files := slices.DeleteFunc(slices.Clone(c.Paths), func(file string) bool { return file == "" }) // sed -i '' on macOS
	if len(files) > 0 && (!c.has("-e -f") || oneOf(c.Name, "jq yq")) {
		files = files[1:]
	}
	f.readAll(c, files, false)
	if c.editsInPlace() {
		for _, file := range files {
			f.write(File{Path: file, By: c.Name})
		}
	}
}

func (c *Command) editsInPlace() bool { return c.has("-i --inplace") && oneOf(c.Name, "sed perl yq") }
