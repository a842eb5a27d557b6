package event

import (
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
)

const (
	longestKept = 256 << 10 // bytes of one string; rules seldom read further
	cutMark     = " [cut short]"
)

// Abridged returns e with long text in its result, error or message cut short,
// so that a tool which printed too much still has its outcome recorded.
func (e Event) Abridged() Event {
	e.Error, e.Text = abridge(e.Error), abridge(e.Text)
	e.Result = jsonv.MapStrings(e.Result, func(_ jsonv.Path, text string) string { return abridge(text) })
	if _, isText := e.Result.(string); !isText && e.Result != nil {
		if encoded := jsonv.Encode(e.Result); len(encoded) > MaxSize/4 {
			e.Result = abridge(string(encoded))
		}
	}
	return e
}

func abridge(text string) string {
	if len(text) <= longestKept {
		return text
	}
	// Half of a secret would not be recognised as one, so the cut avoids words.
	const longestWord = 4 << 10
	kept := text[:longestKept-len(cutMark)]
	if gap := strings.LastIndexAny(kept, " \n\""); gap > len(kept)-longestWord {
		kept = kept[:gap]
	}
	return strings.ToValidUTF8(kept, "") + cutMark
}
