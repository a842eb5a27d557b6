package httpapi

import (
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/operator/httpx"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
)

// Objects are most of what a node reads and answers, and encoding/json took a
// fifth of a request's time over them. These give its results without reflection.

// decodePut reads the body of a put.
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

var answerBuffers = sync.Pool{New: func() any { return new([]byte) }}

// keptBuffer is the size of the largest buffer that is used again.
const keptBuffer = 1 << 20

func (x *exchange) answerWith(encode func([]byte) []byte) error {
	buffer := answerBuffers.Get().(*[]byte)
	*buffer = append(encode((*buffer)[:0]), '\n')
	httpx.WriteEncoded(x.w, http.StatusOK, *buffer)
	if cap(*buffer) <= keptBuffer {
		answerBuffers.Put(buffer)
	}
	return nil
}

func (x *exchange) answerObject(o *statecore.Object) error {
	return x.answerWith(func(b []byte) []byte { return appendObject(b, o) })
}

func (x *exchange) answerObjects(objects []statecore.Object) error {
	return x.answerWith(func(b []byte) []byte {
		b = append(b, '[')
		for i := range objects {
			if i > 0 {
				b = append(b, ',')
			}
			b = appendObject(b, &objects[i])
		}
		return append(b, ']')
	})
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
