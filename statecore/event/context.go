package event

import (
	"encoding/json"
	"maps"
	"strconv"
)

// Context is where the agent ran. Paths in its calls resolve against it.
type Context struct {
	Cwd  string
	Home string
	// Server names the MCP server whose tool is called, if the host says so.
	Server string
	// Facts is nil if none were recorded. It is shared between copies of the event, and must not be changed.
	Facts *Facts
}

// Facts are what the machine held just before a call. A rule cannot look for itself, since a replay must give the same answer.
type Facts struct {
	Root     string // the top folder of the git checkout that Cwd is in
	Worktree bool   // that checkout is a linked worktree
	Branch   string
	Remote   string
	Files    []FileFacts
	// Revisions are those that the call has git delete or reset to.
	Revisions []RevisionFacts
}

// RevisionFacts say what deleting a branch, or a hard reset to a revision, would cost.
type RevisionFacts struct {
	Name    string // as the call spells it
	Orphans int64  // the commits whose work would then be on no branch, tag or remote
}

// FileFacts describe a file or folder that a call touches. For a folder, Modified and Untracked are about anything in it.
type FileFacts struct {
	Path      string
	Exists    bool
	Size      int64
	Age       int64 // in seconds, of the oldest file in what is to be deleted; 0 if that is not known
	Temporary bool  // it lies in one of the system's temporary folders
	// InGit is set if git was asked about it. Only then do the rest mean anything.
	InGit     bool
	Modified  bool
	Untracked bool
	Ignored   bool
}

// MaxFileFacts is how many files one event may describe, and how many revisions.
const MaxFileFacts = 100

// Place returns c with only its two directories, which is all that the first dialect of rules knows.
func (c Context) Place() Context { return Context{Cwd: c.Cwd, Home: c.Home} }

// Value returns c as decoded JSON, without its empty fields.
func (c Context) Value() map[string]any {
	m := texts("cwd", c.Cwd, "home", c.Home, "server", c.Server)
	if c.Facts == nil {
		return m
	}
	maps.Copy(m, texts("root", c.Facts.Root, "branch", c.Facts.Branch, "remote", c.Facts.Remote))
	if c.Facts.Worktree {
		m["worktree"] = true
	}
	var files []any
	for _, file := range c.Facts.Files {
		files = append(files, file.value())
	}
	if files != nil {
		m["files"] = files
	}
	var revisions []any
	for _, r := range c.Facts.Revisions {
		revisions = append(revisions, map[string]any{"name": r.Name, "orphans": json.Number(strconv.FormatInt(r.Orphans, 10))})
	}
	if revisions != nil {
		m["revisions"] = revisions
	}
	return m
}

func (f *FileFacts) flags() map[string]*bool {
	return map[string]*bool{
		"exists": &f.Exists, "temporary": &f.Temporary,
		"in_git": &f.InGit, "modified": &f.Modified, "untracked": &f.Untracked, "ignored": &f.Ignored,
	}
}

func (f FileFacts) value() map[string]any {
	m := texts("path", f.Path)
	if f.Size != 0 {
		m["size"] = json.Number(strconv.FormatInt(f.Size, 10))
	}
	if f.Age != 0 {
		m["age"] = json.Number(strconv.FormatInt(f.Age, 10))
	}
	for key, set := range f.flags() {
		if *set {
			m[key] = true
		}
	}
	return m
}

// ContextOf reads a context from decoded JSON. A fact of the wrong type counts as unrecorded,
// since agents may have had keys of their own under these names.
func ContextOf(v any) (Context, error) {
	if v == nil {
		return Context{}, nil
	}
	f, err := newFields(v, `"context"`)
	if err != nil {
		return Context{}, err
	}
	c := Context{Cwd: f.text("cwd"), Home: f.text("home")}
	c.Server, _ = f.members["server"].(string)

	var facts Facts
	facts.Root, _ = f.members["root"].(string)
	facts.Branch, _ = f.members["branch"].(string)
	facts.Remote, _ = f.members["remote"].(string)
	facts.Worktree = f.members["worktree"] == true
	files, _ := f.members["files"].([]any)
	for _, file := range files {
		if described, ok := fileFactsOf(file); ok && len(facts.Files) < MaxFileFacts {
			facts.Files = append(facts.Files, described)
		}
	}
	revisions, _ := f.members["revisions"].([]any)
	for _, revision := range revisions {
		if described, ok := revisionFactsOf(revision); ok && len(facts.Revisions) < MaxFileFacts {
			facts.Revisions = append(facts.Revisions, described)
		}
	}
	if facts.Root+facts.Branch+facts.Remote != "" || facts.Worktree || len(facts.Files)+len(facts.Revisions) > 0 {
		c.Facts = new(facts)
	}
	return c, f.err
}

func fileFactsOf(v any) (f FileFacts, ok bool) {
	members, _ := v.(map[string]any)
	f.Path, _ = members["path"].(string)
	size, _ := members["size"].(json.Number)
	f.Size, _ = size.Int64()
	age, _ := members["age"].(json.Number)
	f.Age, _ = age.Int64()
	for key, set := range f.flags() {
		*set = members[key] == true
	}
	return f, f.Path != ""
}

func revisionFactsOf(v any) (r RevisionFacts, ok bool) {
	members, _ := v.(map[string]any)
	r.Name, _ = members["name"].(string)
	orphans, _ := members["orphans"].(json.Number)
	var err error
	r.Orphans, err = orphans.Int64()
	return r, err == nil && r.Name != ""
}
