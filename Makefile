export CGO_ENABLED := 0

.PHONY: build test lint demo bench

build:
	go build -trimpath -o bin/thymus ./cmd/thymus

test:
	go test ./...

lint:
	@unformatted=$$(gofmt -l .); test -z "$$unformatted" || { echo "not formatted: $$unformatted"; exit 1; }
	go mod tidy -diff
	go vet ./...
	golangci-lint run

demo:
	go run ./cmd/thymus demo

# See docs/performance.md. RUN picks trials by name.
bench:
	go run -C bench . -run '$(RUN)'
