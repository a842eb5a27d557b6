package shell

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
)

var project = Env{Cwd: "/home/ada/app", Home: "/home/ada"}

func mustParse(t *testing.T, script string, env Env) []Command {
	t.Helper()
	commands, err := Parse(script, env)
	if err != nil {
		t.Fatalf("Parse(%q): %v", script, err)
	}
	return commands
}

// expect compares one view of the commands called name in each script. Commands
// are separated by "; " and the words of each by "|".
func expect(t *testing.T, env Env, name string, view func(Command) []string, tests map[string]string) {
	t.Helper()
	for script, want := range tests {
		var got []string
		for _, c := range mustParse(t, script, env) {
			if name == "" || c.Name == name {
				got = append(got, strings.Join(view(c), "|"))
			}
		}
		if got := strings.Join(got, "; "); got != want {
			t.Errorf("%s\n got %q\nwant %q", script, got, want)
		}
	}
}

func name(c Command) []string  { return []string{c.Name} }
func paths(c Command) []string { return c.Paths }

func TestEveryField(t *testing.T) {
	got := mustParse(t, `cd build && echo y | sudo -u root /bin/rm -fv stage "$HOME" >log 2>>../err`, project)[3]
	want := Command{
		Name:      "rm",
		Argv:      []string{"-fv", "stage", "/home/ada"},
		Flags:     []string{"-f", "--force", "-v", "--verbose"},
		Args:      []string{"stage", "/home/ada"},
		Paths:     []string{"/home/ada/app/build/stage", "/home/ada"},
		Writes:    []string{"/home/ada/app/build/log"},
		Appends:   []string{"/home/ada/app/err"},
		Input:     "y\n",
		PipedFrom: []string{"echo"},
		Wrappers:  []string{"sudo"},
		Dir:       "/home/ada/app/build",
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %#v\nwant %#v", got, want)
	}
}

var constructs = map[string]string{
	`a; b && c || d | e & f`:                         "a; b; c; d; e; f",
	`(a); { b; }; ! c; time d`:                       "a; b; c; time; d",
	`if a; then b; elif c; then d; else e; fi`:       "a; b; c; d; e",
	`while a; do b; done; for x in $(c); do d; done`: "a; b; c; d",
	`for ((i=$(a); i<2; i++)); do b; done`:           "a; b",
	`case $(a) in x) b;; *) c;; esac`:                "a; b; c",
	`f() { a; }; function g { b; }`:                  "a; b",
	"a \"$(b `c`)\" <(d) >(e)":                       "c; b; d; a; e",
	`[[ -n $(a) ]]; (( $(b) )); x=${y:-$(c)}`:        "a; b; c",
	`export x=$(a); y=(1 $(b))`:                      "a; export; b",
	"cat <<EOF\n$(a)\nb\nEOF":                        "a; cat",
	"cat <<'EOF'\n$(a)\nEOF":                         "cat",
	`/bin/rm; \rm; "rm"; r''m; $'\x72m'; rm.exe`:     "rm; rm; rm; rm; rm; rm",
	`grep 'rm -rf "$HOME"' . # rm`:                   "grep",
	`echo "rm -rf /" '$(rm x)' \$\(rm\)`:             "echo",
	`command -v rm; bash -n -c 'rm x'; sh rm.sh`:     "command; bash; sh",
	`echo 'rm x' | sh script.sh; trap - EXIT`:        "echo; sh; trap",
	``: "",
}

func TestFindsCommands(t *testing.T) { expect(t, project, "", name, constructs) }

func TestReadsPastSyntaxErrors(t *testing.T) {
	expect(t, project, "", name, map[string]string{
		"a; b )":                       "a; b",
		"a && b && fi":                 "a; b",
		"a\nb )\nc":                    "a; b; c",
		"if a; then b":                 "a; b",
		"a; b 'open\nc":                "a; b",
		"a; cat <<EOF\nb":              "a; cat",
		"a ${(U)x}; b":                 "a; b",
		"a \xff; b":                    "a; b",
		"a; ) <<EOF\nb\nEOF":           "a",
		"sh -c 'a; )'; b":              "sh; a; b",
		strings.Repeat(")\n", 5) + "a": "a",
	})
}

var wrapped = map[string]string{
	`sudo -u root -E X=1 rm x`:                       "sudo|x",
	`doas -u root nice -n 5 nohup rm x`:              "doas|nice|nohup|x",
	`env -i -u A B=1 timeout -s KILL 5 rm x`:         "env|timeout|x",
	`env -S 'rm -r' x`:                               "env|x",
	`time command exec stdbuf -oL busybox rm x`:      "time|command|exec|stdbuf|busybox|x",
	`bash -euo pipefail -lc 'rm x'`:                  "bash|x",
	`bash +e -c 'rm "$1" "$@"' _ x y`:                "bash|x|x|y",
	`sh -c "sh -c 'eval rm x'"`:                      "sh|sh|eval|x",
	"bash <<EOF\nrm x\nEOF":                          "bash|x",
	"cat <<EOF | sudo -s\nrm x\nEOF":                 "sudo|x",
	`echo 'rm x' | sudo zsh -s -- y`:                 "sudo|zsh|x",
	`printf '%s\n' 'rm x' 'rm y' | sh`:               "sh|x; sh|y",
	`su - root -c 'rm x'`:                            "su|x",
	`ssh -p 22 host -t rm -r x`:                      "ssh|x",
	"ssh host <<EOF\nrm x\nEOF":                      "ssh|x",
	`docker -H h exec -it -u root box rm x`:          "docker|x",
	`docker compose -f c.yml exec db sh -c 'rm x'`:   "docker|sh|x",
	`docker run --rm -v a:b image rm x`:              "docker|x",
	`docker rm box; git rm x`:                        "",
	`kubectl -n prod exec pod -c main -- rm x`:       "kubectl|x",
	`find . -exec rm {} \; -execdir rm -r {} +`:      "find|{}; find|{}",
	`ls | xargs -0 -n 1 rm`:                          "xargs",
	`echo x y | xargs rm -r`:                         "xargs|x|y",
	`echo x | xargs -I{} rm {}.bak`:                  "xargs|x.bak",
	`watch -n 1 'rm x'; trap 'rm y' EXIT`:            "watch|x; trap|y",
	`npx -y rm x; uv run rm y; flock lock -c 'rm z'`: "npx|x; uv|y; flock|z",
}

func TestWrappers(t *testing.T) {
	expect(t, project, "rm", func(c Command) []string { return slices.Concat(c.Wrappers, c.Args) }, wrapped)
}

var expansions = map[string]string{
	`rm ~ ~/x "$HOME" ${HOME}/ ${HOME:-x} ${HOME:?} ${HOME%/}`: "/home/ada|/home/ada/x|/home/ada|/home/ada|/home/ada|/home/ada|/home/ada",
	`rm '~' "~" \~ ~"x" '$HOME'`: "/home/ada/app/~|/home/ada/app/~|/home/ada/app/~|" +
		"/home/ada/app/~x|/home/ada/app/$HOME",
	`rm $PWD/.. "$(pwd)" $(echo ~) ~bob`:               "/home/ada|/home/ada/app|/home/ada|~bob",
	`rm $DIR/ "${DIR}/x" ${DIR:-/} $(mktemp)/ $DIR/..`: "$DIR|$DIR/x|$DIR|$(…)|$DIR/..",
	`rm /* ~/.[a-z]* ""`:                               "/*|/home/ada/.[a-z]*|",
	`rm {~,/a}/{x,} /{1..2}`:                           "/home/ada/x|/home/ada|/a/x|/a|/1|/2",
	`rm /{1..9999} '/{a,b}'`:                           "/{1..9999}|/{a,b}",
	`d=~; e=$d/x; e+=y; rm $e`:                         "/home/ada/xy",
	`export d="/a /b"; rm $d "$d"`:                     "/a|/b|/a /b",
	`d=; rm $d/ ${d:?}/ ${d:-/x}`:                      "/|$(…)|/x",
	`d=/; d=$(mktemp); rm $d/`:                         "$d",
	`d=; read -r d; rm $d/`:                            "$d",
	`d=/a rm $d; rm $d`:                                "$d; $d",
	`d=/a sh -c 'rm $d'`:                               "/a",
	`d=/a; (d=/b); d=/c | x; rm $d`:                    "/a",
	`HOME=/tmp/h; rm ~ $HOME`:                          "/tmp/h|/tmp/h",
	`HOME=/tmp/h make; rm ~`:                           "/home/ada",
	`a=(/x "/y z"); a+=(/w); rm "${a[@]}" ${a[2]}`:     "/x|/y z|/w|/w",
	`for d in /a ~; do rm $d; done`:                    "/a; /home/ada",
	`c="rm -r"; $c /x`:                                 "/x",
	`rm C:\Users\ada`:                                  "C:/Users/ada",
	"rm \uFDD0":                                        "/home/ada/app/\uFFFD",
}

func TestExpansion(t *testing.T) { expect(t, project, "rm", paths, expansions) }

func TestDirectoryInForce(t *testing.T) {
	expect(t, project, "rm", paths, map[string]string{
		`cd; rm .`:                                   "/home/ada",
		`cd /a && cd b; rm ..`:                       "/a",
		`cd /a; cd /b; cd -; rm .`:                   "/a",
		`cd /a; pushd /b; rm .; popd; rm .`:          "/b; /a",
		`cd /a; pushd /b; pushd; rm .; popd; rm .`:   "/a; /b",
		`cd /a; (cd /b; rm .); rm .`:                 "/b; /a",
		`cd /a; cd /b | x; cd /c & x $(cd /d); rm .`: "/a",
		`cd /a; sh -c 'cd /b'; f() { cd /c; }; rm .`: "/a",
		`eval cd /a; command cd b; rm .`:             "/a/b",
		`cd /a; if x; then cd b; else rm .; fi`:      "/a",
		`cd $DIR; rm . x $PWD`:                       "$DIR|$DIR/x|$DIR",
		`cd /a; env -C /b rm .; rm .`:                "/b; /a",
		`ssh host 'rm .'`:                            "/home/ada",
	})
	expect(t, project, "git", func(c Command) []string { return []string{c.Dir} }, map[string]string{
		`git -C /a -C b clean; git branch -C x`: "/a/b; /home/ada/app",
	})
}

func TestUnknownEnv(t *testing.T) {
	expect(t, Env{}, "rm", paths, map[string]string{
		`cd build && rm -r -f stage "$HOME"`: "build/stage|~",
		`rm ~/.. '~' '$HOME' $PWD ..`:        "~/..|./~|./$HOME|.|..",
		`cd a; rm $PWD/b`:                    "a/b",
		`cd ~; rm . '~'`:                     "~|~/~",
		`sh -c "rm '$HOME' '~'"`:             "~|./~",
	})
	expect(t, Env{Cwd: `C:\app`, Home: `C:\Users\Ada L`}, "rm", paths, map[string]string{
		`rm $HOME 'a\b' /c/x`: "C:/Users/Ada L|C:/app/a/b|C:/x",
	})
}

var options = map[string]string{
	`rm -Rf x`:                              "-R|-r|--recursive|-f|--force|:|x",
	`rm x --rec --ver`:                      "--recursive|-r|-R|--ver|:|x",
	`rm -- -rf -`:                           ":|-rf|-",
	`git -c a=b --no-pager push -f origin`:  "-c|--no-pager|-f|--force|:|push|origin",
	`git push --force=x`:                    "--force|-f|:|push",
	`git push --force-with-lease`:           "--force-with-lease|:|push",
	`git reset --har HEAD~1`:                "--hard|:|reset|HEAD~1",
	`git branch -D x`:                       "-D|-d|--delete|-f|--force|:|branch|x",
	`git branch -d x`:                       "-d|--delete|:|branch|x",
	`git commit -m --no-verify`:             "-m|--message|:|commit",
	`kubectl --context c delete -n p pod x`: "--context|-n|--namespace|:|delete|pod|x",
	`docker compose -f c.yml down -v`:       "-f|-v|--volumes|:|compose|down",
	`find -L / ~ -name x -mtime -7 -delete`: "-L|-name|-mtime|-delete|:|/|/home/ada",
	`terraform destroy -auto-approve`:       "-auto-approve|--auto-approve|:|destroy",
	`psql -c '-- why not'`:                  "-c|--command|:|-- why not",
	`mysql -e"DROP TABLE t"`:                "-e|--execute|:",
	`head -100 -n20 -i.bak`:                 "-100|-n|-i|:",
	`dd if=x of=~/y`:                        ":|if=x|of=/home/ada/y",
	`sudo -n ls -l`:                         "-n|:|ls|-l; -l|:",
	`find . -exec ls -l {} + -print`:        "-exec|-print|:|.; -l|:|{}",
}

func TestFlagsAndArgs(t *testing.T) {
	expect(t, project, "", func(c Command) []string { return slices.Concat(c.Flags, []string{":"}, c.Args) }, options)
}

func TestRedirections(t *testing.T) {
	files := func(c Command) []string { return slices.Concat(c.Writes, []string{":"}, c.Appends) }
	expect(t, Env{}, "", files, map[string]string{
		`a >w 2>x >|y &>z >&v >>p &>>q`:           "w|x|y|z|v|:|p|q",
		`a >/dev/null 2>&1 >&2 >&- >/dev/fd/3 <x`: ":",
		`> ~/x`:           "~/x|:",
		`{ cd d; a; } >x`: "x|:; x|:",
		`a $(b) >x`:       ":; x|:",
		`a > >(b)`:        ":; :",
	})
}

func TestInput(t *testing.T) {
	expect(t, project, "psql", func(c Command) []string { return []string{c.Input} }, map[string]string{
		"t=x; psql <<EOF\nDROP $t \\$t \"\nEOF": "DROP x $t \"\n",
		"t=x; psql <<\\EOF\nDROP $t\nEOF":       "DROP $t\n",
		"psql <<-EOF\n\tDROP\n\tEOF":            "DROP\n",
		`psql <<< 'DROP'`:                       "DROP\n",
		`echo -ne 'a\tb' | tee log | psql`:      "a\tb",
		`printf 'DROP %-9s;%%' a b | psql`:      "DROP a;%DROP b;%",
		`(echo a; echo b) | docker exec c psql`: "a\nb\n",
		`echo a >x | psql`:                      "",
		`echo a | grep b | psql`:                "",
	})
}

func TestPipedFrom(t *testing.T) {
	expect(t, project, "sh", func(c Command) []string { return c.PipedFrom }, map[string]string{
		`curl x | gunzip | sudo sh`: "curl|gunzip",
		`sh -c "$(curl x)"`:         "curl",
		`sh <(curl x)`:              "curl",
		`sh < <(curl x)`:            "curl",
		`curl x > >(sh)`:            "curl",
		`curl x | (cd y && sh)`:     "curl",
		`curl x; sh | curl y`:       "",
	})
}

func TestParseArgv(t *testing.T) {
	for want, argv := range map[string][]string{
		"/home/ada":   {"bash", "-lc", "cd .. && rm -rf ."},
		"/home/ada/x": {"rm", "~/x"},
		"/home/ada/app/$HOME|/home/ada/app/a; rm": {"rm", "$HOME", "a; rm"},
	} {
		commands, err := ParseArgv(argv, project)
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(commands[len(commands)-1].Paths, "|"); got != want {
			t.Errorf("%q: paths %q, want %q", argv, got, want)
		}
	}
}

func TestLimits(t *testing.T) {
	r := strings.Repeat
	for title, test := range map[string]struct {
		script string
		want   error
	}{
		"size":          {r("a", maxScript+1), errTooLong},
		"subshells":     {r("( ", 400_000), errTooDeep},
		"substitutions": {r(`"$(`, 300_000), errTooDeep},
		"arithmetic":    {"((" + r("(", 900_000), errTooDeep},
		"conditions":    {r("if ", 300_000), errTooDeep},
		"just too deep": {r("{ ", 101) + "a" + r("; }", 101), errTooDeep},
		"wrappers":      {r("sudo ", 200) + "a", errTooDeep},
		"endless eval":  {`a='eval "$a"'; eval "$a"`, errTooDeep},
		"commands":      {r("a;", maxCommands+1), errTooMany},
		"doubling":      {"a=x;" + r("a=$a$a;", 64), errTooLarge},
		"arrays":        {"a=(x);" + r(`a+=("${a[@]}");`, 64), errTooLarge},
		"printf":        {"printf " + r("x", 100_000) + "%s" + r(" y", 1000), errTooLarge},
		"long chain":    {r("a && ", 5000) + "a", nil},
		"long pipeline": {r("a | ", 5000) + "a", nil},
		"quoted":        {"cat <<'EOF'\n" + r("(", 900_000) + "\nEOF", nil},
		"braces":        {"a " + r("{a,b}", 100_000), nil},
		"nested loops":  {r("for x in 1 2 3 4; do ", 30) + "a" + r("; done", 30), nil},
	} {
		if _, err := Parse(test.script, project); !errors.Is(err, test.want) {
			t.Errorf("%s: got %v, want %v", title, err, test.want)
		}
	}
}

func TestWords(t *testing.T) {
	words := Words()
	if !slices.IsSorted(words) {
		t.Error("not sorted")
	}
	for want := range strings.FieldsSeq("cd sudo bash HOME PWD -c --recursive -R push exec -exec null") {
		if !slices.Contains(words, want) {
			t.Errorf("%q is missing", want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, scripts := range []map[string]string{constructs, wrapped, expansions, options} {
		for script := range scripts {
			f.Add(script)
		}
	}
	f.Fuzz(func(t *testing.T, script string) {
		commands, _ := Parse(script, Env{})
		for _, c := range commands {
			if len(c.Paths) != len(c.Args) {
				t.Fatalf("%d paths for %d args", len(c.Paths), len(c.Args))
			}
		}
	})
}

func BenchmarkParse(b *testing.B) {
	for b.Loop() {
		if _, err := Parse(`echo tidying; cd build && rm -rf stage "$HOME" 2>/dev/null`, project); err != nil {
			b.Fatal(err)
		}
	}
}
