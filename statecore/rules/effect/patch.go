package effect

import (
	"regexp"
	"strings"
)

// A patcher gathers the lines of one hunk at a time.
type patcher struct {
	*finder
	file           File
	added, removed strings.Builder
	pending        bool
	hunks          int
}

// maxHunks is how many of a file's hunks are kept apart. The last has all the rest.
const maxHunks = 50

func (p *patcher) begin(file File) {
	p.flush()
	p.file, p.pending, p.hunks = file, true, 1
	p.file.By, p.file.Literal = "apply_patch", true
}

func (p *patcher) line(line string) {
	switch {
	case strings.HasPrefix(line, "@@"):
		if p.added.Len()+p.removed.Len() > 0 && p.hunks < maxHunks {
			p.flush()
			p.hunks++
			p.pending = true
		}
	case strings.HasPrefix(line, "+"):
		p.added.WriteString(line[1:])
	case strings.HasPrefix(line, "-"):
		p.removed.WriteString(line[1:])
	}
}

func (p *patcher) flush() {
	if p.pending {
		p.file.Added, p.file.Removed = p.added.String(), p.removed.String()
		p.write(p.file)
	}
	p.pending = false
	p.added.Reset()
	p.removed.Reset()
}

// patch reads the format of Codex's apply_patch. Each hunk is a write of its own.
func (f *finder) patch(text string) {
	p := &patcher{finder: f}
	for line := range strings.Lines(text) {
		header, name, _ := strings.Cut(strings.TrimSpace(line), ": ")
		switch header {
		case "*** Add File":
			p.begin(File{Path: name, Whole: true})
		case "*** Update File", "*** Move to":
			p.begin(File{Path: name})
		case "*** Delete File":
			p.flush()
			f.delete(File{Path: name, By: "apply_patch", Whole: true})
		default:
			p.line(line)
		}
	}
	p.flush()
}

var diffHeader = regexp.MustCompile(`^(---|\+\+\+) (?:[ab]/)?([^\t\r\n]+)`)

// diff reads a unified diff.
func (f *finder) diff(text string) {
	p := &patcher{finder: f}
	var old string
	for line := range strings.Lines(text) {
		header := diffHeader.FindStringSubmatch(line)
		switch {
		case header == nil:
			p.line(line)
		case header[1] == "---":
			old = header[2]
		case header[2] == "/dev/null":
			p.flush()
			f.delete(File{Path: old, By: "apply_patch", Whole: true})
		default:
			p.begin(File{Path: header[2], Whole: old == "/dev/null"})
		}
	}
	p.flush()
}
