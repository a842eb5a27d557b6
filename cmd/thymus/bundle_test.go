package main

import (
	"strings"
	"testing"
)

func TestBundlesWalkThrough(t *testing.T) {
	t.Parallel()
	if out := follow(t, "bundles.md"); !strings.Contains(out, "seal: did:key:") || !strings.Contains(out, "Imported the run r1, 4 events") {
		t.Error(out)
	}
}
