package shell

import (
	"cmp"
	"path"
	"strings"
)

// Env is where a script starts. Without a Home, home is spelled "~"; without a
// Cwd, the working directory is spelled ".".
type Env struct {
	Cwd, Home string
	// Thorough also follows the programs in thorough.go, and fills in a command's [Details].
	// Rules of the first dialect go without, so that their answers never change.
	Thorough bool
}

// Resolve returns p cleaned and slash-separated, with a leading ~ expanded and
// a relative path joined to Cwd. A path that starts with something unknown, as
// $DIR/x and ~bob/x do, is joined to nothing. The empty path stays empty.
func (e Env) Resolve(p string) string {
	if p == "" {
		return ""
	}
	onWindows := hasDrive(e.Cwd) || hasDrive(e.Home)
	if onWindows || hasDrive(p) || strings.HasPrefix(p, `~\`) {
		p = strings.ReplaceAll(p, `\`, "/")
	}
	if onWindows && len(p) >= 2 && p[0] == '/' && hasDrive(p[1:2]+":"+p[2:]) {
		p = p[1:2] + ":" + p[2:] // Git Bash spells C:/x as /c/x
	}
	switch root, rest := splitRoot(p); {
	case root == "~" && e.Home != "":
		p = Env{}.Resolve(e.Home) + "/" + rest
	case root == "" && e.Cwd != "":
		p = Env{Home: e.Home}.Resolve(e.Cwd) + "/" + p
	}
	return clean(p)
}

// Under reports whether the resolved path p is dir or lies inside it.
// Everything is under "/", even a path whose start is unknown.
func Under(p, dir string) bool {
	if p == "" || dir == "" {
		return false
	}
	if dir == "/" {
		return true
	}
	if hasDrive(p) {
		p, dir = strings.ToLower(p), strings.ToLower(dir)
	}
	root, rest := splitRoot(p)
	dirRoot, dirRest := splitRoot(dir)
	if root != dirRoot {
		return false
	}
	up, down := splitClimb(rest)
	dirUp, dirDown := splitClimb(dirRest)
	if dirDown == "" {
		return up <= dirUp
	}
	return up == dirUp && strings.HasPrefix(down+"/", dirDown+"/")
}

// clean is path.Clean, except that ".." never cancels a root.
func clean(p string) string {
	root, rest := splitRoot(p)
	if root == "/" || hasDrive(root) {
		return strings.ToUpper(root) + path.Clean("/" + rest)[1:]
	}
	rest = path.Clean("./" + rest)
	if root == "" {
		if lookalike, _ := splitRoot(rest); lookalike != "" {
			return "./" + rest // a file named ~ is not home
		}
		return rest
	}
	if rest == "." {
		return root
	}
	return root + "/" + rest
}

// splitRoot separates what anchors p: "/", a drive, a home or an unknown
// expansion. A relative path has no root.
func splitRoot(p string) (root, rest string) {
	first, rest, _ := strings.Cut(p, "/")
	switch {
	case p == "":
		return "", ""
	case hasDrive(first):
		return first + "/", rest
	case first == "" || first[0] == '~' || first[0] == '$':
		return cmp.Or(first, "/"), rest
	}
	return "", p
}

// splitClimb counts the ".." that a cleaned relative path starts with.
func splitClimb(p string) (up int, down string) {
	for p == ".." || strings.HasPrefix(p, "../") {
		up, p = up+1, strings.TrimPrefix(p[2:], "/")
	}
	if p == "." {
		return up, ""
	}
	return up, p
}

func hasDrive(p string) bool {
	return len(p) >= 2 && isLetter(p[0]) && p[1] == ':' && (len(p) == 2 || p[2] == '/' || p[2] == '\\')
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
