package shell

import (
	"slices"
	"strings"
	"testing"
)

func removed(commands []Command) (paths []string) {
	for _, c := range commands {
		if c.Name == "Remove-Item" && slices.Contains(c.Flags, "-Recurse") || c.Name == "rm" && slices.Contains(c.Flags, "-r") {
			paths = append(paths, c.Paths...)
		}
	}
	return paths
}

func TestPowerShellsBackslashesSeparateFolders(t *testing.T) {
	windows := Env{Cwd: `C:\work\shop\web`, Home: `C:\Users\ada`}
	for script, want := range map[string]string{
		`Remove-Item -Recurse -Force ..\..`:                               "C:/work",
		`remove-item -LiteralPath .\.git -RECURSE:$true`:                  "C:/work/shop/web/.git",
		`ri tmp\a,.git -r -fo`:                                            "C:/work/shop/web/tmp/a C:/work/shop/web/.git",
		`Set-Location -Path src\app; del ..\lib -Rec`:                     "C:/work/shop/web/src/lib",
		`rm -r -fo ..\api`:                                                "C:/work/shop/api",
		"Remove-Item `\r\n  -Recurse ~\\Documents":                        "C:/Users/ada/Documents",
		`pwsh -Command 'Remove-Item -Recurse "D:\old\"; echo 1'`:          "D:/old",
		`Remove-Item .\notes.txt`:                                         "",
		`if (Test-Path ~) { Remove-Item -Recurse -Force ~ }`:              "C:/Users/ada",
		`try { Remove-Item -Recurse a } catch {}; rm -r b`:                "C:/work/shop/web/a C:/work/shop/web/b",
		`foreach ($i in 1) { if ($i) { rm -r a } else { rm -r b } }`:      "C:/work/shop/web/a C:/work/shop/web/b",
		`Get-ChildItem | ForEach-Object { Remove-Item -Recurse "a (1)" }`: "C:/work/shop/web/a (1)",
		`if [[ -d ~ ]] { rm -rf ~ }`:                                      "C:/Users/ada",
		`awk '{ if (x) { print } }' f; rm -r my\ a`:                       "C:/work/shop/web/my a",
		`rm -r my\ files`:                                                 "C:/work/shop/web/my files",
	} {
		commands, err := Parse(script, windows)
		if got := strings.Join(removed(commands), " "); got != want || err != nil {
			t.Errorf("%s removes %q (%v), want %q", script, got, err, want)
		}
	}
	commands, _ := ParsePowerShell(`rm -r src\old`, windows)
	if got := removed(commands); !slices.Equal(got, []string{"C:/work/shop/web/src/old"}) {
		t.Errorf("a script that is known to be PowerShell removes %q", got)
	}
}
