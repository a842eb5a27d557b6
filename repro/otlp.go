package repro

import "github.com/thymus-network/thymus/repro/internal/formats"

type (
	// A Receiver turns OpenTelemetry's trace exports into calls, each once.
	Receiver = formats.Receiver
	// An Export is one request of OTLP's.
	Export = formats.Export
)

func NewReceiver() *Receiver { return formats.NewReceiver() }

// ParseExport reads a request that is written as JSON.
func ParseExport(request []byte) (Export, error) { return formats.ParseExport(request) }
