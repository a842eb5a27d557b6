package formats

import (
	"github.com/thymus-network/thymus/statecore/bundle"
	"github.com/thymus-network/thymus/statecore/event"
)

func bundleRun(rec record) (event.Run, error) {
	b, err := bundle.Parse(rec.data)
	if err != nil {
		return event.Run{}, err
	}
	return b.Run()
}
