// Package immune drives the cycle: it builds capsules from violations, retests
// those that arrive, and adopts what passes. It knows no network.
//
// Start with [Build], which needs only rules and runs. [New] returns a [System] that
// does the rest on a store: [System.Capture] and [System.Publish] on the way out,
// [System.Receive] on the way in, and [System.Run] or [System.Settle] for what is queued.
package immune
