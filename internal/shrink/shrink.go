// Package shrink finds a small subsequence that still has a property.
package shrink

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
			if rest = append(rest, items[end:]...); holds(rest) {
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
