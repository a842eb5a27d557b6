package event

// ClaimPrefix starts the type of the objects by which rules see proved claims.
// The rest of the type is a pack's key and a predicate, the id is a subject, and
// the body lists each claim's "object" and "params".
//
// A live gate makes them from the claims that stand, and lets nobody write one.
// In a trace, a rule's test or a capsule, a put of one stands in for a proof.
const ClaimPrefix = "@claim:"
