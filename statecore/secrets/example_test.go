package secrets_test

import (
	"fmt"

	"github.com/thymus-network/thymus/statecore/secrets"
)

func Example() {
	args := map[string]any{"url": "https://example.com", "headers": map[string]any{"x-key": secrets.Sample}}
	for _, found := range secrets.Scan(args) {
		fmt.Println("a secret at", found.Path)
	}
	fmt.Println(secrets.Replace(args, func(string) string { return "***" }))
	// Output:
	// a secret at headers.x-key
	// map[headers:map[x-key:***] url:https://example.com]
}
