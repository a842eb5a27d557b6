// Package immune drives the cycle: it builds capsules from violations, retests
// those that arrive, and adopts what passes. It knows no network.
//
// [Build] needs only rules and runs. A [System] does the rest on a node's store.
package immune
