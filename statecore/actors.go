package statecore

import (
	"cmp"
	"context"

	"github.com/thymus-network/thymus/statecore/actor"
)

type actorKey struct{}

// WithActor says who does what is written under ctx. Without it, that is "local":
// the node itself, or a command that has opened the store.
func WithActor(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, actorKey{}, name)
}

func actorOf(ctx context.Context) string {
	name, _ := ctx.Value(actorKey{}).(string)
	return cmp.Or(name, actor.Local)
}

// signed encodes an entry's payload, with the actor as its first member.
func (tx *Tx) signed(v any) ([]byte, error) {
	if p, ok := v.(*eventPayload); ok {
		b, err := p.appendMembers(append(actor.Opening(tx.actor), ','))
		return append(b, '}'), err
	}
	return actor.Attribute(tx.actor, v)
}
