package catchup

import (
	"sync"

	"github.com/thymus-network/thymus/capsule"
)

// A backlog is the documents to fetch from one peer. What takes something back
// comes first, so that a node that was away never enforces what was retracted
// meanwhile. The rest comes in no order, so that two peers seldom send the same.
type backlog struct {
	mu          sync.Mutex
	first, rest map[capsule.Digest]bool
}

func (b *backlog) add(wanted map[capsule.Digest]bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.first)+len(b.rest) == 0 { // a map keeps its size, so a drained one is replaced
		b.first, b.rest = map[capsule.Digest]bool{}, map[capsule.Digest]bool{}
	}
	for digest, takesBack := range wanted {
		if takesBack {
			b.first[digest] = true
		} else {
			b.rest[digest] = true
		}
	}
}

// next returns the digests to ask for, and drops those that have come another way.
func (b *backlog) next(have *Set) (digests []capsule.Digest) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, queue := range []map[capsule.Digest]bool{b.first, b.rest} {
		for digest := range queue {
			if have.Has(digest) {
				delete(queue, digest)
				continue
			}
			digests = append(digests, digest)
			if len(digests) == maxGot {
				break
			}
		}
		if len(digests) > 0 {
			break
		}
	}
	return digests
}

func (b *backlog) drop(digests []capsule.Digest) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, digest := range digests {
		delete(b.first, digest)
		delete(b.rest, digest)
	}
}

func (b *backlog) len() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.first) + len(b.rest)
}

// clear gives up on all but what takes something back.
func (b *backlog) clear() {
	b.mu.Lock()
	defer b.mu.Unlock()
	clear(b.rest)
}
