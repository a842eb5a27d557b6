// Package shrink cuts slices down: to a small subsequence that still has a property, or to their distinct items.
package shrink

import "slices"

// Slice removes items for as long as holds stays true: everything first, then
// halves, quarters and so on. No single item of the result can be removed.
// When few items matter, it calls holds a logarithmic number of times. It
// never changes items, and never gives holds a nil slice.
func Slice[T any](items []T, holds func([]T) bool) []T {
	for chunk := len(items); chunk > 0; {
		before := len(items)
		// Later items depend on earlier ones more often than the reverse.
		for end := len(items); end > 0; end -= chunk {
			start := max(0, end-chunk)
			rest := append(make([]T, 0, len(items)-(end-start)), items[:start]...)
			rest = append(rest, items[end:]...)
			if holds(rest) {
				items = rest
			}
		}
		if chunk == 1 && len(items) == before {
			break
		}
		chunk = min((chunk+1)/2, len(items))
	}
	return items
}

// Distinct removes repeats in place, and keeps the order.
func Distinct[T comparable](items []T) []T {
	if len(items) < 2 {
		return items
	}
	seen := map[T]bool{}
	return slices.DeleteFunc(items, func(item T) bool {
		repeat := seen[item]
		seen[item] = true
		return repeat
	})
}
