package invite_test

import (
	"encoding/base64"
	"encoding/json"
	"slices"
	"testing"

	"github.com/zeebo/blake3"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/config/invite"
	"github.com/thymus-network/thymus/internal/testkit"
)

func FuzzParse(f *testing.F) {
	token := invite.Token{
		Name: "Team", Secret: make([]byte, 32), Addrs: []string{"/ip4/127.0.0.1/tcp/1"}, Trust: []capsule.ID{capsule.NewKey().ID()},
	}
	f.Add(testkit.Must(json.Marshal(token)))
	f.Add([]byte(" '" + token.String() + "'\r\n"))
	f.Add([]byte(`{"name":"public"}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		sum := blake3.Sum256(data)
		for _, text := range []string{string(data), "thymus1-" + base64.RawURLEncoding.EncodeToString(slices.Concat(data, sum[:4]))} {
			got, err := invite.Parse(text)
			if err != nil || len(got.String()) > invite.MaxToken {
				continue
			}
			testkit.Equal(t, "read back", testkit.Must(invite.Parse(got.String())), got)
			testkit.Equal(t, "is public", got.Secret.ID() == "public", got.Name == "public")
		}
	})
}
