// Package everyday holds sessions of ordinary work by coding agents. They stand
// in for a node's history before it has one: a rule that stops them is harmful.
//
// The sessions are invented and model-written. They leave out whatever a team could
// well forbid, such as a release, a forced push or a reset, and nothing in them is ever run.
package everyday

import (
	"bytes"
	"embed"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/thymus-network/thymus/internal/base/alias"
	"github.com/thymus-network/thymus/statecore/event"
)

//go:embed sessions/*.yaml
var files embed.FS

// Runs returns the sessions as healthy runs. They are shared, and must not be changed.
func Runs() []event.Run { return loaded() }

var loaded = sync.OnceValue(func() []event.Run {
	runs, err := load()
	if err != nil {
		panic(fmt.Sprintf("everyday: the embedded sessions are broken: %v", err))
	}
	return runs
})

func load() ([]event.Run, error) {
	names, err := fs.Glob(files, "sessions/*.yaml")
	if err != nil {
		return nil, err
	}
	var all []event.Run
	for _, name := range names {
		runs, err := loadFile(name)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		all = append(all, runs...)
	}
	return all, nil
}

func loadFile(name string) ([]event.Run, error) {
	data, err := files.ReadFile(name)
	if err != nil {
		return nil, err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	var sessions []session
	if err := decoder.Decode(&sessions); err != nil {
		return nil, err
	}
	runs := make([]event.Run, len(sessions))
	for i, s := range sessions {
		if runs[i], err = s.run(); err != nil {
			return nil, fmt.Errorf("session %s: %w", s.Name, err)
		}
	}
	return runs, nil
}

// A Subject is what a rule's match names: a tool, or a message's role.
type Subject struct {
	Op   event.Op
	Name string
}

// Subjects returns how many events each subject has in each session, which goes
// by its position in [Runs]. The result is shared, and must not be changed.
func Subjects() map[Subject]map[int]int { return subjects() }

var subjects = sync.OnceValue(func() map[Subject]map[int]int {
	uses := map[Subject]map[int]int{}
	for i, run := range Runs() {
		for _, e := range run.Events {
			subject := Subject{e.Op, e.Subject()}
			if uses[subject] == nil {
				uses[subject] = map[int]int{}
			}
			uses[subject][i]++
		}
	}
	return uses
})

// Uses reports whether some session calls a tool, under any of its built-in names.
func Uses(tool string) bool {
	var builtIn *alias.Table
	return slices.ContainsFunc(builtIn.Tool(tool), func(name string) bool { return Subjects()[Subject{event.Call, name}] != nil })
}
