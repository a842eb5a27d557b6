package ledger

// OutcomeOf returns SQL for a run's outcome. run names a row with the columns ns and run.
//
// A person's mark stands against whatever an agent or a file says later. Next comes a
// mark that does not say who made it, as an import's. Among equals the latest counts.
func OutcomeOf(run string) string {
	return `coalesce((SELECT outcome FROM outcomes AS o CROSS JOIN entries AS said USING (ns, seq)
		WHERE o.ns = ` + run + `.ns AND o.run = ` + run + `.run
		ORDER BY iif(said.kind = 'mark', 1 + coalesce(said.payload ->> '$.personal', 0), 0) DESC, o.seq DESC LIMIT 1), 'unknown')`
}
