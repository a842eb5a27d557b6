// Package agentstatev1 is AgentState's gRPC service for objects, as a node serves it.
//
// Start with [NewAgentStateClient]. Package proto has an example.
package agentstatev1
