package shell

import "testing"

func TestString(t *testing.T) {
	for script, want := range map[string]string{
		`/bin/rm -rf "$HOME"`:             `rm -r -f ~`,
		`rm '~' '$HOME' "a b" "it's"`:     `rm '~' '$HOME' 'a b' 'it'\''s'`,
		`rm "$DIR/a b" ~/* -- -x`:         `rm $DIR/'a b' ~/* -- -x`,
		`rm $(mktemp)/x`:                  `rm $(…)/x`,
		`sudo git -C app push -uf origin`: `git -C app push -u -f origin`,
		`find / -type f -delete`:          `find / -type f -delete`,
		`echo DROP | psql >out 2>>err`:    `psql > out >> err <<< DROP`,
		`>~/x`:                            `> ~/x`,
		`'if' x`:                          `'if' x`,
	} {
		commands := mustParse(t, script, Env{})
		if got := commands[len(commands)-1].String(); got != want {
			t.Errorf("%s\n got %s\nwant %s", script, got, want)
		}
	}
}

func TestStringFollowsEditedFlagsAndArgs(t *testing.T) {
	for want, c := range map[string]Command{
		`rm -r ~`:          {Name: "rm", Argv: []string{"-rf", "a", "~"}, Flags: []string{"-r"}, Args: []string{"~"}},
		`rm -- -x`:         {Name: "rm", Args: []string{"-x"}},
		`git push --force`: {Name: "git", Flags: []string{"--force"}, Args: []string{"push"}},
		`find / -delete`:   {Name: "find", Flags: []string{"-delete"}, Args: []string{"/"}},
	} {
		if got := c.String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
