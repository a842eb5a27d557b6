module example

go 1.24

require github.com/thymus-network/thymus/sdk/go v0.0.0

replace github.com/thymus-network/thymus/sdk/go => ../../../sdk/go
