module github.com/thymus-network/thymus/sdk/go

go 1.24
