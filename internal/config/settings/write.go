package settings

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/internal/base/userfile"
	"github.com/thymus-network/thymus/internal/base/yamlv"
)

// Set writes one text setting into a data directory's file, and leaves every other line as it is.
func Set(dir string, name, value string) error {
	path := Path(dir)
	text, err := textfile.Read(path, maxFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	line := fmt.Appendf(nil, "%s: %s", name, jsonv.Encode(value))
	if standing := regexp.MustCompile(`(?mi)^` + regexp.QuoteMeta(name) + `:[^\r\n]*`); standing.Match(text) {
		text = standing.ReplaceAllLiteral(text, line)
	} else {
		text = fmt.Appendf(endedLine(text), "%s\n", line)
	}

	written, err := yamlv.Decode(text)
	if got, _ := jsonv.Get(written, name); err != nil || got != value {
		return fmt.Errorf("%s is laid out in a way that one line cannot change; add this yourself: %s", path, line)
	}
	_, err = userfile.Replace(path, text)
	return err
}

func endedLine(text []byte) []byte {
	if len(text) > 0 && text[len(text)-1] != '\n' {
		return append(text, '\n')
	}
	return text
}
