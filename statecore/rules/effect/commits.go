package effect

import "slices"

// A Drop is a command's way to leave commits on no branch.
type Drop struct {
	Dir string
	// Revision is the branch that is deleted or, if Reset is set, where the present branch is moved to.
	Revision string
	Reset    bool
}

func (c *Command) drops() (all []Drop) {
	reset := c.Is("git reset --hard")
	if c.Host != "" || !reset && !c.Is("git branch -d -f") || c.has("-r --remotes --git-dir") {
		return nil
	}
	for _, revision := range c.Args[1:] {
		all = append(all, Drop{c.Dir, revision, reset})
	}
	return all
}

// Drops returns those that git can be asked about beforehand. Once the call has
// made a commit, or has moved what a reset would start from, the answer would be stale.
func (e *Effects) Drops() (all []Drop) {
	moved := false
	for i := range e.Commands {
		c := &e.Commands[i]
		if c.Is("git commit|cherry-pick|am|revert") {
			break
		}
		all = append(all, slices.DeleteFunc(c.drops(), func(d Drop) bool { return d.Reset && moved })...)
		moved = moved || c.Is("git checkout|switch|reset|merge|rebase|pull") || c.Is("gh pr checkout")
	}
	return all
}

// Orphans returns how many commits a command would leave on no branch, if all of that was recorded.
func (s *Scene) Orphans(c *Command) (commits int64, known bool) {
	facts, drops := s.Call.Context.Facts, c.drops()
	if facts == nil || len(drops) == 0 {
		return 0, false
	}
	s.Spend(64 * len(drops) * len(facts.Revisions))
	for _, drop := range drops {
		most := int64(-1)
		for _, r := range facts.Revisions {
			if r.Name == drop.Revision {
				most = max(most, r.Orphans)
			}
		}
		if most < 0 {
			return 0, false
		}
		commits += most
	}
	return commits, true
}
