package captoken

import "encoding/base64"

// These tokens are derived one way from the operator's, and so are replaced along with it.

// SubscriberToken returns the token that reads alerts and does nothing else.
func SubscriberToken(operatorToken string) string {
	return "alerts_" + base64.RawURLEncoding.EncodeToString(sign(operatorToken, []byte("thymus alert subscriber v1")))
}

// LocalAgentToken returns the token of the hooks and proxies on the node's own data directory.
// The tokens of other agents cannot stand in for it: a hook writes to any namespace, at
// any rate and under the name "hook", which would undo their limits and hide who they are.
func LocalAgentToken(operatorToken string) string {
	return "agent_" + base64.RawURLEncoding.EncodeToString(sign(operatorToken, []byte("thymus local agent v1")))
}

// CheckSubscriber accepts the subscriber's token and the operator's, also when the guard is open.
func (g *Guard) CheckSubscriber(authorization string) error {
	return g.checkDerived(authorization, SubscriberToken)
}

// CheckLocalAgent does the same for the local agents' token.
func (g *Guard) CheckLocalAgent(authorization string) error {
	return g.checkDerived(authorization, LocalAgentToken)
}

func (g *Guard) checkDerived(authorization string, derive func(string) string) error {
	if token, given := bearerToken(authorization); given && g.operator != "" && same(token, derive(g.operator)) {
		return nil
	}
	return g.CheckOperator(authorization)
}
