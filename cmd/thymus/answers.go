package main

import (
	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/incident"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/registry"
	"github.com/thymus-network/thymus/repro/ruletest"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/bundle"
)

// What --json prints, where that is not an operation's answer as it stands.
type (
	writtenFile struct {
		File string `json:"file"`
	}
	writtenDirectory struct {
		Directory string `json:"directory"`
	}
	subscriberToken struct {
		Token string `json:"token"`
	}
	proxyAddress struct {
		URL string `json:"url"`
	}
	invitation struct {
		Token   string   `json:"token"`
		Network string   `json:"network"`
		Addrs   []string `json:"addrs"`
	}
	publicKey struct {
		ID  capsule.ID `json:"id"`
		PEM string     `json:"pem"`
	}
	builtCapsule struct {
		incident.Built
		Size int `json:"bytes"`
	}
	importedRuns struct {
		statecore.Imported
		// Calls counts those that were read, whether or not they were known.
		Calls int `json:"calls"`
	}
	adoptedCapsule struct {
		registry.Entry
		control.Effect
	}
	retestedFile struct {
		File string `json:"file"`
		control.Retested
	}
	testedRules struct {
		OK      bool              `json:"ok"`
		Results []ruletest.Result `json:"results"`
	}
	handledIncident struct {
		incident.Chosen
		// Rejected has the rules of the author's last answer that have failed their tests.
		Rejected []incident.Rejection `json:"rejected,omitempty"`
	}
	serviceDefinition struct {
		File       string `json:"file"`
		Definition string `json:"definition"`
	}
	installedService struct {
		File    string `json:"file"`
		Started bool   `json:"started"`
	}
	removedService struct {
		File    string `json:"file"`
		Removed bool   `json:"removed"`
	}
	checkedBundle struct {
		Integrity   bundle.Integrity   `json:"integrity"`
		Consistency bundle.Consistency `json:"consistency"`
	}
)
