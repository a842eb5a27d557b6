// Package thymusv1 is the gRPC service that streams a node's alerts.
//
// Start with [NewAlertsClient]. Package proto has an example.
package thymusv1
