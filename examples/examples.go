// Package examples holds the data that thymus demo runs on, so that the demo
// also works away from the source tree.
//
// Read [Refunds] with package repro.
package examples

import "embed"

// Refunds has three shops' invented runs, and one rule.
//
//go:embed refunds
var Refunds embed.FS
