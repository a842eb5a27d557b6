package mcpproxy

import "bytes"

// An eventTap is written a stream of server-sent events, in pieces of any size, and shows see each whole one.
type eventTap struct {
	see func(name string, data []byte) error

	line, data []byte
	name       string
	size       int  // of the event so far; past maxMessage it is not kept
	afterCR    bool // a line feed now ends no line
}

func (t *eventTap) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		if t.afterCR {
			rest = bytes.TrimPrefix(rest, []byte("\n"))
			t.afterCR = false
		}
		end := bytes.IndexAny(rest, "\r\n")
		if end < 0 {
			t.extend(rest)
			break
		}
		t.extend(rest[:end])
		t.afterCR = rest[end] == '\r'
		rest = rest[end+1:]
		if err := t.endLine(); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

func (t *eventTap) extend(part []byte) {
	t.size += len(part)
	if t.size > maxMessage {
		t.data = nil
		t.line, part = t.line[:min(len(t.line), 1)], part[:min(len(part), 1)] // enough to tell it from a blank line
	}
	t.line = append(t.line, part...)
}

func (t *eventTap) endLine() (err error) {
	field, value, _ := bytes.Cut(t.line, []byte(":"))
	value = bytes.TrimPrefix(value, []byte(" "))
	switch {
	case len(t.line) == 0:
		if t.data != nil {
			err = t.see(t.name, t.data)
		}
		t.name, t.data, t.size = "", nil, 0
	case string(field) == "event":
		t.name = string(value)
	case string(field) == "data":
		t.data = append(append(t.data, value...), '\n')
	}
	t.line = nil
	return err
}
