export CGO_ENABLED := 0

.PHONY: build test lint demo dist dist-check bench faults failovers soak race fuzz

build:
	go build -trimpath -o bin/ ./cmd/...

test:
	go test ./...

MODULES := . bench sdk/go examples/clients/go

# In one workspace, the linter studies the modules' dependencies once and not for each.
lint:
	@unformatted=$$(gofmt -l .); test -z "$$unformatted" || { echo "not formatted: $$unformatted"; exit 1; }
	go mod tidy -diff
	for module in $(MODULES); do go build -C $$module -o /dev/null ./... || exit; done
	work=$$(mktemp -d) && trap 'rm -r "$$work"' EXIT && export GOWORK=$$work/go.work && \
		go work init $(MODULES:%="$$PWD"/%) && golangci-lint run $(MODULES:%=./%/...)

demo:
	go run ./cmd/thymus demo

# See docs/install.md. TARGETS picks platforms, such as linux/amd64.
dist:
	packaging/dist $(TARGETS)

# Uses what dist has built, and the clients' packages, as a user would.
dist-check:
	packaging/check $(CHECKS)

# See docs/performance.md. RUN picks trials by name.
# SESSIONS names a folder of real transcripts, for the trial disk.
bench:
	go run -C bench . -run '$(RUN)'

# See docs/faults.md. Each run has a new seed, unless SEED repeats one.
SEED ?= $(shell date +%s)
ROUNDS ?= 10
SOAK ?= 20m

faults:
	go test ./internal/testkit/faults -count 1 -v -timeout 0 -skip Soak -seed $(SEED) -rounds $(ROUNDS)

FAILOVERS ?= 100

failovers:
	go test ./internal/testkit/faults -count 1 -v -timeout 0 -run SeveralProcesses -seed $(SEED) -failovers $(FAILOVERS)

soak:
	go test ./internal/testkit/faults -count 1 -v -timeout 0 -run Soak -seed $(SEED) -soak $(SOAK)

# It needs a C compiler. By GOFLAGS, the nodes that tests build have the detector too.
PACKAGES ?= ./...

race:
	CGO_ENABLED=1 GOFLAGS="$(GOFLAGS) -race" go test -timeout 1h $(PACKAGES)

# Each fuzz target in turn.
FUZZTIME ?= 30s

fuzz:
	.ci/fuzz $(FUZZTIME)
