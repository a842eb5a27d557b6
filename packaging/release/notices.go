package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

var noticeName = regexp.MustCompile(`(?i)^([\w-]+-)?((un)?licen[cs]e|copying|copyright|notice|patents)([._-]|$)`)

// notices returns the licences of Go and of each module in one platform's binary.
func (r *release) notices(platform []string) ([]byte, error) {
	const each = `{{if .Standard}}Go{{"\t"}}{{.Root}}{{"\t"}}{{.Root}}` +
		`{{else if not .Module.Main}}{{.Module.Path}}@{{.Module.Version}}{{"\t"}}{{.Module.Dir}}{{"\t"}}{{.Dir}}{{end}}`
	listed, err := r.command(platform, "go", "list", "-deps", "-f", each, "./cmd/thymus")
	if err != nil {
		return nil, err
	}
	found := files{}
	for line := range strings.Lines(string(listed)) {
		if fields := strings.Split(strings.TrimSpace(line), "\t"); len(fields) == 3 {
			if err := found.addNotices(fields[0], fields[1], fields[2]); err != nil {
				return nil, err
			}
		}
	}
	text := bytes.NewBufferString("Thymus is built with the software below, unchanged. The source of each module is what\n`go mod download MODULE@VERSION` fetches.\n")
	for _, name := range found.names() {
		fmt.Fprintf(text, "\n%s\n%s\n%[1]s\n\n%[3]s\n", strings.Repeat("=", 80), name, bytes.TrimSpace(found[name]))
	}
	return text.Bytes(), nil
}

// addNotices adds those in a package's folder and above it, as code that a module has taken in keeps its own.
func (f files) addNotices(module, root, dir string) error {
	licensed := false
	for ; len(dir) >= len(root); dir = filepath.Dir(dir) {
		entries, err := os.ReadDir(dir)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if path := filepath.Join(dir, entry.Name()); !entry.IsDir() && noticeName.MatchString(entry.Name()) && filepath.Ext(path) != ".go" {
				if f[module+filepath.ToSlash(strings.TrimPrefix(path, root))], err = os.ReadFile(path); err != nil {
					return err
				}
				licensed = true
			}
		}
	}
	if !licensed {
		return fmt.Errorf("%s has no licence in %s", module, root)
	}
	return nil
}
