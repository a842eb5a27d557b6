package datadir

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func touch(t *testing.T, dir string, names ...string) string {
	for _, name := range names {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestDataDirCountsOnlyInPlaceOfAgentState(t *testing.T) {
	store := []string{"ledger.db", publisherKey}
	for name, c := range map[string]struct {
		theirs, users       []string
		forCommand, forNode bool
	}{
		"AgentState's":            {theirs: []string{"wal/1.wal"}, users: store, forCommand: true, forNode: true},
		"a store already":         {theirs: append(store, ".git/HEAD"), forCommand: true, forNode: true},
		"a server's empty volume": {forNode: true},
		"a project's":             {theirs: []string{".git/HEAD"}},
		"beside the user's own":   {users: store},
	} {
		base, theirs := t.TempDir(), touch(t, t.TempDir(), c.theirs...)
		touch(t, filepath.Join(base, "thymus"), c.users...)
		t.Setenv("THYMUS_DATA", "")
		t.Setenv("XDG_DATA_HOME", base)
		t.Setenv("DATA_DIR", theirs)
		command, _ := Default()
		node, _ := ForServer()
		if (command == Dir(theirs)) != c.forCommand || (node == Dir(theirs)) != c.forNode {
			t.Errorf("%s: DATA_DIR is %s; a command takes %s, and a node %s", name, theirs, command, node)
		}
	}
}

func TestANewStoreDoesNotRoam(t *testing.T) {
	local, roaming := t.TempDir(), t.TempDir()
	if dir, _ := onWindows(local, roaming); dir != Dir(filepath.Join(local, "thymus")) {
		t.Errorf("a new store is in %s", dir)
	}
	earlier := touch(t, filepath.Join(roaming, "thymus"), "ledger.db", publisherKey)
	if dir, _ := onWindows(local, roaming); dir != Dir(earlier) {
		t.Errorf("the store in %s is left behind for %s", earlier, dir)
	}
}
