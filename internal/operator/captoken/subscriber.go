package captoken

import "encoding/base64"

// SubscriberToken returns the token that reads alerts and does nothing else. It
// is derived one way from the operator's, and so is replaced along with it.
func SubscriberToken(operatorToken string) string {
	return "alerts_" + base64.RawURLEncoding.EncodeToString(sign(operatorToken, []byte("thymus alert subscriber v1")))
}

// CheckSubscriber accepts the subscriber's token and the operator's, also when the guard is open.
func (g *Guard) CheckSubscriber(authorization string) error {
	if token, given := bearerToken(authorization); given && g.operator != "" && same(token, SubscriberToken(g.operator)) {
		return nil
	}
	return g.CheckOperator(authorization)
}
