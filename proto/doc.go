// Package proto holds the protobuf definitions of a node's gRPC services, each
// beside its generated code: agentstate/v1 for objects, and thymus/v1 for alerts.
//
// Generating the code again needs buf on the PATH; go.mod fixes the plugins' versions.
package proto

//go:generate buf generate
