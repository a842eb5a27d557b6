// Package proto holds the protobuf definitions, each beside its generated code.
// Generating it again needs buf on the PATH; go.mod fixes the plugins' versions.
package proto

//go:generate buf generate
