package event_test

import (
	"testing"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore/event"
)

// An event is written as its value would be, and reads back the same.
func FuzzEvent(f *testing.F) {
	const common = `{"run":"r","agent":"a","ts":"2026-01-02T03:04:05.6+01:00","call_id":7,"context":{"cwd":"/","home":"~"},`
	for _, rest := range []string{
		`"op":"call","tool":"t","args":{"b":1.0,"a":"<\n"},"result":null,"error":"e"}`, `"op":"result"}`, `"op":"end","outcome":"OK"}`,
		`"op":"put","type":"t","id":"i","body":[],"tags":{"z":"1","a":2}}`, `"OP":"Message","role":"user","text":"é"}`,
		`"op":"end","op":"call","Tool":"a","Tool":"b"}`, `"op":"call","tool":"a","Tool":"b"}`,
	} {
		f.Add([]byte(common + rest))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		e, err := event.Parse(data)
		if err != nil {
			return
		}
		text := string(testkit.Must(e.MarshalJSON()))
		testkit.Equal(t, "its text", text, string(jsonv.Encode(e.Value())))
		if again, err := e.Normalize(); err == nil {
			testkit.Equal(t, "read back", string(testkit.Must(again.MarshalJSON())), text)
		}
	})
}
