package ledger

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
)

// DefaultNamespace is left out of a [HitID]'s text.
const DefaultNamespace = "default"

// A HitID names a violation: the nth hit that an entry records. It is written v42, or in full shop/v42.1.
type HitID struct {
	Namespace string
	Seq, Nth  int64
}

func (id HitID) String() string {
	text := fmt.Sprint("v", id.Seq)
	if id.Namespace != DefaultNamespace {
		text = id.Namespace + "/" + text
	}
	if id.Nth > 0 {
		text += fmt.Sprint(".", id.Nth)
	}
	return text
}

var hitSyntax = regexp.MustCompile(`^(?:(.+)/)?v?(\d{1,18})(?:\.(\d{1,9}))?$`)

// ParseHitID reads what [HitID.String] writes, with or without the v.
func ParseHitID(text string) (id HitID, ok bool) {
	m := hitSyntax.FindStringSubmatch(text)
	if m == nil {
		return id, false
	}
	id.Namespace = cmp.Or(m[1], DefaultNamespace)
	id.Seq, _ = strconv.ParseInt(m[2], 10, 64)
	id.Nth, _ = strconv.ParseInt(m[3], 10, 64)
	return id, true
}
