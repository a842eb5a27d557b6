package parcel

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/testkit"
)

func TestReadOverHTTPS(t *testing.T) {
	key := capsule.NewKey()
	sealed := testkit.Variant(1, key)
	revocation := testkit.Must(capsule.Revoke(sealed.CID, key))
	var parcel bytes.Buffer
	testkit.Must(
		capsule.WriteParcel(
			&parcel,
			func(yield func([]byte, error) bool) { _ = yield(sealed.Bytes, nil) && yield(revocation.Bytes, nil) },
			false,
			key,
		),
	)

	mux := http.NewServeMux()
	plain, secure := httptest.NewServer(mux), httptest.NewUnstartedServer(mux)
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer plain.Close()
	defer secure.Close()
	mux.HandleFunc("/all", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(parcel.Bytes()) })
	mux.HandleFunc("/all.gz", func(w http.ResponseWriter, _ *http.Request) {
		packed := gzip.NewWriter(w)
		_, _ = packed.Write(parcel.Bytes())
		packed.Close()
	})
	mux.HandleFunc("/one", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(sealed.Bytes) })
	mux.HandleFunc("/huge", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", fmt.Sprint(capsule.MaxParcel+1))
	})
	mux.HandleFunc("/login", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Sign in</html>") })
	mux.Handle("/moved", http.RedirectHandler("/all.gz", http.StatusFound))
	mux.Handle("/downgrade", http.RedirectHandler(plain.URL+"/all", http.StatusFound))

	_, err := Read(t.Context(), secure.URL+"/all")
	testkit.WantError(t, err, "certificate")
	defer func(before http.RoundTripper) { http.DefaultTransport = before }(http.DefaultTransport)
	http.DefaultTransport = secure.Client().Transport

	all, one := testkit.Must(Read(t.Context(), secure.URL+"/moved")), testkit.Must(Read(t.Context(), secure.URL+"/one"))
	testkit.Equal(
		t,
		"a parcel, with its revocation first",
		[]any{all.Signer, all.Envelopes},
		[]any{key.ID(), [][]byte{revocation.Bytes, sealed.Bytes}},
	)
	testkit.Equal(t, "a lone capsule", []any{one.Signer, one.Envelopes}, []any{"", [][]byte{sealed.Bytes}})
	for path, want := range map[string]string{"/downgrade": "only an https", "/missing": "404", "/huge": "larger than the limit",
		"/login": "not a parcel"} {
		_, err := Read(t.Context(), strings.Replace(secure.URL, "//", "//me:hunter2@", 1)+path)
		testkit.WantError(t, err, want)
		if strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("the password is in %v", err)
		}
	}
}
