package captoken

import (
	"encoding/base64"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

func FuzzToken(f *testing.F) {
	keys := Keys{Active: "secret"}
	for _, seed := range []string{
		`{"ns":["a"],"verbs":[],"exp":1,"jti":"j","max_qps":2,"region":"eu","max_bytes":3}`,
		`{"ns":null}`, `{"Verbs":null}`, `{"ns":["a"],"NS":null}`, `null`,
		Mint("active", "other", Claims{}),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, payload []byte) {
		if _, _, err := keys.verify(string(payload)); err == nil {
			t.Fatal("a token passes that the key did not sign")
		}
		encode := base64.RawURLEncoding.EncodeToString
		_, c, err := keys.verify("active." + encode(payload) + "." + encode(sign(keys.Active, payload)))
		if err != nil {
			return
		}
		var given map[string]json.RawMessage
		_ = json.Unmarshal(payload, &given) // it has been read
		for key := range given {
			if strings.EqualFold(key, "ns") && c.Namespaces == nil || strings.EqualFold(key, "verbs") && c.Verbs == nil {
				t.Fatalf("%s is given, and restricts nothing", key)
			}
		}
		// Escapes may take it past the limit.
		if token := Mint("active", keys.Active, c); len(token) <= maxToken {
			if _, again, err := keys.verify(token); err != nil || !reflect.DeepEqual(again, c) {
				t.Fatalf("%+v reads back as %+v, %v", c, again, err)
			}
		}
	})
}
