package shell

import "testing"

func TestResolve(t *testing.T) {
	windows := Env{Cwd: `c:\app`, Home: `C:\Users\ada`}
	for _, test := range []struct {
		env        Env
		path, want string
	}{
		{project, "", ""},
		{project, "a/./b//", "/home/ada/app/a/b"},
		{project, "~/..", "/home"},
		{project, "/../x", "/x"},
		{project, "~bob/x", "~bob/x"},
		{project, `a\b`, `/home/ada/app/a\b`},
		{Env{}, "a/..", "."},
		{Env{}, "./a/../../b", "../b"},
		{Env{}, "~/", "~"},
		{Env{}, "~/a/../..", "~/.."},
		{Env{}, "./~", "./~"},
		{Env{}, `d:\a\..\..`, "D:/"},
		{Env{Cwd: "~/app"}, "../..", "~/.."},
		{Env{Cwd: "~/app", Home: "/h"}, "x", "/h/app/x"},
		{windows, `..\x`, "C:/x"},
		{windows, `~\x`, "C:/Users/ada/x"},
		{windows, "/d/x", "D:/x"},
	} {
		if got := test.env.Resolve(test.path); got != test.want {
			t.Errorf("%+v: Resolve(%q) = %q, want %q", test.env, test.path, got, test.want)
		}
	}
}

func TestUnder(t *testing.T) {
	for want, pairs := range map[bool][][2]string{
		true: {
			{"/a", "/a"}, {"/a/b", "/a"}, {"~", "/"}, {"~/x", "/"}, {".", "/"}, {"~/x", "~"}, {"~", "~/.."},
			{"a", "."}, {"..a", "."}, {".", ".."}, {"../a", "../.."}, {"C:/Users/a", "C:/users"}, {"C:/a", "C:/"},
		},
		false: {
			{"/ab", "/a"}, {"/", "/a"}, {"", "/"}, {"a", ""}, {"..", "."}, {"../a", "a"}, {"/a", "."},
			{"~", "."}, {"~/..", "~"}, {"./~", "~"}, {"$DIR", "."}, {"D:/a", "C:/"},
		},
	} {
		for _, pair := range pairs {
			if Under(pair[0], pair[1]) != want {
				t.Errorf("Under(%q, %q) = %t", pair[0], pair[1], !want)
			}
		}
	}
}
