package shrink_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/thymus-network/thymus/internal/base/shrink"
)

func upTo(n int) []int {
	items := make([]int, n)
	for i := range items {
		items[i] = i
	}
	return items
}

func TestFewNeededItemsTakeFewTries(t *testing.T) {
	for _, needed := range [][]int{{}, {0}, {9999}, {17, 4000, 8191}} {
		tries := 0
		got := shrink.Slice(upTo(10_000), func(kept []int) bool {
			tries++
			return !slices.ContainsFunc(needed, func(n int) bool { return !slices.Contains(kept, n) })
		})
		if !slices.Equal(got, needed) || tries > 1+40*len(needed) {
			t.Errorf("got %v in %d tries, want %v", got, tries, needed)
		}
	}
}

func TestNoSingleItemCanGo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		items, modulus := upTo(random.IntN(40)), 2+random.IntN(30)
		remainder := func(items []int) (sum int) {
			for _, n := range items {
				sum += n
			}
			return sum % modulus
		}
		// Not monotonic: removing one item can make another removable.
		holds := func(kept []int) bool { return remainder(kept) == remainder(items) }
		got := shrink.Slice(items, holds)
		if !holds(got) || !slices.IsSorted(got) || !slices.Equal(items, upTo(len(items))) {
			t.Fatalf("%v modulo %d gave %v", items, modulus, got)
		}
		for i := range got {
			if holds(slices.Concat(got[:i], got[i+1:])) {
				t.Fatalf("%v modulo %d does not need %d", got, modulus, got[i])
			}
		}
	}
}
