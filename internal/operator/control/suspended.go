package control

import "github.com/thymus-network/thymus/statecore"

// IsSuspended reports whether the operator has suspended every adopted rule.
var IsSuspended = define("suspended", reading(statecore.View.Suspended))
