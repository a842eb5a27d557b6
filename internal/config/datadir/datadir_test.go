package datadir

import "testing"

func TestKeepsItsOwnFilesAndNoOthers(t *testing.T) {
	dir := Dir(t.TempDir())
	for name, want := range map[string]bool{
		"service.env": true, "config.yaml": true, "ledger.db-wal": true, "webhooks/a.receiver": true,
		"search.db": true, "hook-codex.last": true, "node.log": true,
		"my.env": false, "notes/service.env": false,
	} {
		if got := dir.Keeps(dir.Path(name)); got != want {
			t.Errorf("Keeps(%q) = %t, want %t", name, got, want)
		}
	}
}
