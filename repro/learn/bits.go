package learn

import (
	"encoding/binary"
	"iter"
	"math/bits"
)

type bitset []uint64

func newBitset(size int) bitset { return make(bitset, (size+63)/64) }

func (s bitset) add(i int) { s[i/64] |= 1 << (i % 64) }

func (s bitset) has(i int) bool { return s[i/64]&(1<<(i%64)) != 0 }

func (s bitset) count() int { return s.common(s) }

func (s bitset) common(other bitset) (n int) {
	for i, word := range s {
		n += bits.OnesCount64(word & other[i])
	}
	return n
}

// both yields the members of both sets, in order.
func (s bitset) both(other bitset) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range s {
			for word &= other[i]; word != 0; word &= word - 1 {
				if !yield(64*i + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

func (s bitset) without(other bitset) bitset {
	rest := make(bitset, len(s))
	for i, word := range s {
		rest[i] = word &^ other[i]
	}
	return rest
}

// key is equal for equal sets.
func (s bitset) key() string {
	key := make([]byte, 0, 8*len(s))
	for _, word := range s {
		key = binary.LittleEndian.AppendUint64(key, word)
	}
	return string(key)
}
