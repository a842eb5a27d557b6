// Package faults has only tests. They put real nodes through crashes, failing
// storage, a jumping clock and long use. See docs/faults.md.
package faults
