package facts

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules/effect"
)

// countOrphans asks git what each deletion of a branch, and each hard reset, would cost.
func countOrphans(ctx context.Context, facts *event.Facts, did *effect.Effects) {
	drops := did.Drops()
	// Facts go by a revision's name, so they could not tell two checkouts apart.
	elsewhere := func(d effect.Drop) bool { return rootOf(d.Dir) != rootOf(facts.Root) }
	if len(drops) == 0 || len(drops) > event.MaxFileFacts || facts.Root == "" || slices.ContainsFunc(drops, elsewhere) {
		return
	}
	env, err := harmless(ctx, facts.Root)
	if err != nil {
		return
	}
	r := repository(func(args ...string) (string, error) { return git(ctx, facts.Root, env, args...) })
	// A branch that goes in the same call keeps nothing safe.
	var leaving []string
	for _, drop := range drops {
		if drop.Reset {
			leaving = append(leaving, facts.Branch)
		} else {
			leaving = append(leaving, drop.Revision)
		}
	}
	for _, drop := range drops {
		if commits, err := r.orphans(drop, leaving); err == nil && len(drop.Revision) <= maxPath {
			facts.Revisions = append(facts.Revisions, event.RevisionFacts{Name: drop.Revision, Orphans: commits})
		}
	}
}

// A repository runs git in one checkout.
type repository func(args ...string) (string, error)

func (r repository) orphans(drop effect.Drop, leaving []string) (int64, error) {
	tip, stays := "refs/heads/"+drop.Revision, "HEAD"
	if drop.Reset {
		tip, stays = "HEAD", drop.Revision
	}
	args := []string{"rev-list", "--count", tip, "^" + stays, "--not"}
	for _, branch := range leaving {
		args = append(args, "--exclude="+branch)
	}
	out, err := r(append(args, "--branches", "--tags", "--remotes", "--")...)
	if err != nil {
		return 0, err
	}
	commits, err := strconv.ParseInt(strings.TrimSpace(out), 10, 64)
	if commits > 0 && r.squashed(tip, stays) {
		return 0, nil
	}
	return commits, err
}

// squashed reports whether every file that tip has changed is the same in another revision, as after a squashed merge.
func (r repository) squashed(tip, into string) bool {
	changed, err := r("diff-tree", "-r", "-z", "--name-only", "--merge-base", "--end-of-options", into, tip)
	if err != nil {
		return false
	}
	differing, err := r("diff-tree", "-r", "-z", "--name-only", "--end-of-options", into, tip)
	differs := map[string]bool{}
	for name := range strings.SplitSeq(differing, "\x00") {
		differs[name] = name != ""
	}
	return err == nil && !slices.ContainsFunc(strings.Split(changed, "\x00"), func(name string) bool { return differs[name] })
}
