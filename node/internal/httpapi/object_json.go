package httpapi

import (
	"net/http"
	"strconv"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/operator/httpx"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
)

// Objects are most of what a node reads and answers. These give encoding/json's
// results about three times as fast; see docs/performance.md.

func decodePut(data []byte) (r writeRequest, _ error) {
	v, _ := jsonv.Decode(data) // decode words the error
	if fields, _ := v.(map[string]any); r.takePlain(fields) {
		return r, nil
	}
	r = writeRequest{}
	err := decode(data, &r, required[event.Put]...)
	return r, err
}

// takePlain reports whether the fields are just a type, a body, and perhaps an id and tags.
func (r *writeRequest) takePlain(fields map[string]any) bool {
	for key, value := range fields {
		fits := false
		switch key {
		case "type":
			r.Type, fits = value.(string)
		case "id":
			r.ID, fits = value.(string)
		case "body":
			r.Body, fits = value, true
		case "tags":
			tags, isObject := value.(map[string]any)
			r.Tags, fits = make(map[string]string, len(tags)), isObject
			for name, tag := range tags {
				r.Tags[name], isObject = tag.(string)
				fits = fits && isObject
			}
		}
		if !fits {
			return false
		}
	}
	return r.Type != "" && r.Body != nil
}

// objectRoom is enough for the JSON of most objects.
const objectRoom = 512

func (x *exchange) answerObject(o *statecore.Object) error {
	b := appendObject(make([]byte, 0, objectRoom), o)
	httpx.WriteEncoded(x.w, http.StatusOK, append(b, '\n'))
	return nil
}

func (x *exchange) answerObjects(objects []statecore.Object) error {
	b := append(make([]byte, 0, objectRoom*len(objects)), '[')
	for i := range objects {
		if i > 0 {
			b = append(b, ',')
		}
		b = appendObject(b, &objects[i])
	}
	httpx.WriteEncoded(x.w, http.StatusOK, append(b, "]\n"...))
	return nil
}

func appendObject(b []byte, o *statecore.Object) []byte {
	b = jsonv.AppendString(append(b, `{"id":`...), o.ID)
	b = jsonv.AppendString(append(b, `,"ns":`...), o.Namespace)
	b = jsonv.AppendString(append(b, `,"type":`...), o.Type)
	b = jsonv.Append(append(b, `,"body":`...), o.Body)
	b = jsonv.AppendTexts(append(b, `,"tags":`...), o.Tags)
	b = append(b, `,"ttl_seconds":`...)
	if o.TTL == nil {
		b = append(b, "null"...)
	} else {
		b = strconv.AppendUint(b, *o.TTL, 10)
	}
	b = append(b, `,"parents":[`...)
	for i, parent := range o.Parents {
		if i > 0 {
			b = append(b, ',')
		}
		b = jsonv.AppendString(b, parent)
	}
	b = jsonv.AppendString(append(b, `],"commit":`...), o.Commit)
	if o.PrevCommit != "" {
		b = jsonv.AppendString(append(b, `,"prev_commit":`...), o.PrevCommit)
	}
	b = o.Time.AppendFormat(append(b, `,"ts":"`...), time.RFC3339Nano)
	b = strconv.AppendInt(append(b, `","commit_seq":`...), o.Seq, 10)
	if o.Cause != nil {
		cause, _ := jsonv.Marshal(o.Cause) // it is three strings
		b = append(append(b, `,"cause":`...), cause...)
	}
	return append(b, '}')
}
