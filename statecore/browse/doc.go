// Package browse answers the questions that the console, alerts, metrics and
// reports put to a store: lists a page at a time, counts, and what is new since a
// cursor. It only reads, straight from the tables in statecore/tables.go, so an
// answer costs the same however long the ledger is.
package browse

// These are part of the stored format, which statecore writes.
const (
	kindEvent   = "event"
	kindDecline = "decline"
	// soloPrefix starts the name of a run that is one event standing alone.
	soloPrefix = "~"
)
