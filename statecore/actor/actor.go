// Package actor names who has done a thing, as each ledger entry records it.
package actor

import (
	"cmp"
	"context"
	"strings"
)

// The actors that have no token of their own.
const (
	// Local is the node itself, or a program that has opened the store.
	Local = "local"
	// Operator holds the operator's token.
	Operator = "operator"
	// Hook and MCP pass on the events of the agents on this machine.
	Hook = "hook"
	MCP  = "mcp"
)

// Relays reports whether an actor passes on the events of many agents. Those name
// a program as their agent, so only their runs tell the agents apart.
func Relays(actor string) bool { return actor == Hook || actor == MCP }

// OfApprover names a person who has answered with an approver's token.
func OfApprover(name string) string { return "approver:" + name }

const tokenPrefix = "token:"

// OfToken names the bearer of a capability token, whose id may be empty.
func OfToken(keyID, tokenID string) string {
	return strings.TrimSuffix(tokenPrefix+keyID+"/"+tokenID, "/")
}

// Holder returns what tells an actor from other agents: a capability token's
// id, whichever key signed it. It is empty for credentials that agents share.
func Holder(actor string) string {
	if _, id, _ := strings.Cut(actor, "/"); strings.HasPrefix(actor, tokenPrefix) {
		return id
	}
	return ""
}

type contextKey struct{}

// With says who does what is written under ctx.
func With(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, contextKey{}, name)
}

// Of returns the actor of ctx, which by default is [Local].
func Of(ctx context.Context) string {
	name, _ := ctx.Value(contextKey{}).(string)
	return cmp.Or(name, Local)
}
