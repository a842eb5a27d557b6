package mirror

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

// only leaves these variables, given as names and values, and no credential or role of the machine's.
func only(t *testing.T, pairs ...string) {
	for _, name := range slices.Concat(CredentialVariables()...) {
		t.Setenv(name, "")
	}
	for pair := range slices.Chunk(pairs, 2) {
		t.Setenv(pair[0], pair[1])
	}
}

var pushKey = []string{"THYMUS_S3_PUSH_KEY", "push", "THYMUS_S3_PUSH_SECRET", "secret"}

// A fakeS3 keeps one object, and has as much of S3 as its fields say.
type fakeS3 struct {
	region string
	// versions has it name what it stores, and locks honour Object Lock. With putOnly, it denies every read.
	versions, locks, putOnly bool

	mu                   sync.Mutex
	content, lockedUntil string
	signature, token     string // of the last put
}

func (s *fakeS3) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	body, _ := io.ReadAll(r.Body)
	refuse := func(status int, code, region string) {
		w.WriteHeader(status)
		fmt.Fprintf(w, "<Error><Code>%s</Code><Message>%[1]s</Message><Region>%s</Region></Error>", code, region)
	}
	aboutLock := s.locks && r.URL.Query().Has("retention")
	switch region := cmp.Or(s.region, "us-east-1"); {
	case !strings.Contains(r.Header.Get("Authorization"), "/"+region+"/s3/"):
		refuse(http.StatusBadRequest, "AuthorizationHeaderMalformed", region)
	case r.Method == http.MethodGet && s.putOnly:
		refuse(http.StatusForbidden, "AccessDenied", "")
	case r.URL.Query().Has("location"):
		fmt.Fprintf(w, "<LocationConstraint>%s</LocationConstraint>", s.region)
	case r.Method == http.MethodGet && aboutLock:
		fmt.Fprintf(w, "<Retention><Mode>COMPLIANCE</Mode><RetainUntilDate>%s</RetainUntilDate></Retention>", s.lockedUntil)
	case r.Method == http.MethodGet:
		fmt.Fprint(w, s.content)
	case aboutLock:
		_, until, _ := strings.Cut(string(body), "<RetainUntilDate>")
		until, _, _ = strings.Cut(until, "<")
		if until < s.lockedUntil {
			refuse(http.StatusForbidden, "AccessDenied", "")
			return
		}
		s.lockedUntil = until
	default:
		s.content, s.lockedUntil = string(body), r.Header.Get("X-Amz-Object-Lock-Retain-Until-Date")
		s.signature, s.token = r.Header.Get("Authorization"), r.Header.Get("X-Amz-Security-Token")
		if s.versions {
			w.Header().Set("X-Amz-Version-Id", "v1")
		}
	}
}

func serve(t *testing.T, h http.Handler) (url string) {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return server.URL
}

func (s *fakeS3) open(t *testing.T) snapshot.Mirror {
	return testkit.Must(Open("s3://bucket/node?endpoint=" + serve(t, s)))
}

// signedBy returns the key and the session token of the last put.
func (s *fakeS3) signedBy() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, key, _ := strings.Cut(s.signature, "Credential=")
	key, _, _ = strings.Cut(key, "/")
	return key + " " + s.token
}

func TestACopyCountsOnlyIfItIsLocked(t *testing.T) {
	only(t, pushKey...)
	for _, putOnly := range []bool{false, true} {
		for name, s := range map[string]*fakeS3{"plain": {}, "versions": {versions: true}, "locks": {versions: true, locks: true}} {
			t.Run(fmt.Sprint(name, ", put only: ", putOnly), func(t *testing.T) {
				s.putOnly = putOnly
				m := s.open(t)
				for range 2 {
					if err := m.Put(t.Context(), "key", []byte("data")); s.locks {
						testkit.Equal(t, "the error", err, nil)
					} else {
						testkit.WantError(t, err, "Object Lock")
					}
				}
			})
		}
	}
}

func TestTheRegionComesFromTheEndpoint(t *testing.T) {
	only(t, pushKey...)
	for address, want := range map[string]string{
		"s3://bucket?endpoint=https://s3.eu-west-2.amazonaws.com":                  "eu-west-2",
		"s3://bucket?endpoint=https://s3.eu-west-2.amazonaws.com&region=sa-east-1": "sa-east-1",
	} {
		// The context has ended, so nothing can be dialled.
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		client := testkit.Must(testkit.Must(Open(address)).(bucket).pusher())
		region, err := client.GetBucketLocation(ctx, "bucket")
		testkit.Equal(t, address, []any{region, err}, []any{want, nil})
	}
}

func TestTheRegionIsAskedOfAServerWhoseNameHasNone(t *testing.T) {
	only(t, pushKey...)
	s := &fakeS3{region: "fr-par", versions: true, locks: true, putOnly: true}
	testkit.Equal(t, "the error", s.open(t).Put(t.Context(), "key", nil), nil)
}

// serveRoles plays STS, a container's agent and an instance's metadata service. Its keys have always just expired.
func serveRoles(t *testing.T) (url string) {
	var issued atomic.Int32
	expiry := time.Now().UTC().Format(time.RFC3339)
	asJSON := func(kind string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `{"Code":"Success","AccessKeyId":%q,"SecretAccessKey":"s","Token":"token-%d","Expiration":%q}`,
				kind, issued.Add(1), expiry)
		}
	}
	mux := http.NewServeMux()
	mux.Handle("GET /container", asJSON("container"))
	mux.HandleFunc("PUT /latest/api/token", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "session") })
	mux.HandleFunc("GET /latest/meta-data/iam/security-credentials/{$}",
		func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "node") })
	mux.Handle("GET /latest/meta-data/iam/security-credentials/node", asJSON("instance"))
	mux.HandleFunc("POST /{$}", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `<AssumeRoleWithWebIdentityResponse xmlns="https://sts.amazonaws.com/doc/2011-06-15/">
			<AssumeRoleWithWebIdentityResult><Credentials>
			<AccessKeyId>%s</AccessKeyId><SecretAccessKey>s</SecretAccessKey><SessionToken>token-%d</SessionToken>
			<Expiration>%s</Expiration>
			</Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>`,
			r.FormValue("WebIdentityToken"), issued.Add(1), expiry)
	})
	return serve(t, mux)
}

func TestARolesKeyIsUsedAndRenewed(t *testing.T) {
	roles, identity := serveRoles(t), filepath.Join(t.TempDir(), "identity")
	testkit.OK(os.WriteFile(identity, []byte("pod"), 0o600))
	for key, variables := range map[string][]string{
		"pod":       {webIdentityFile, identity, "AWS_ROLE_ARN", "arn:aws:iam::0:role/node", stsEndpoint, roles},
		"container": {containerURL, roles + "/container"},
		"instance":  {instanceEndpoint, roles + "/"},
	} {
		t.Run(key, func(t *testing.T) {
			only(t, variables...)
			s := &fakeS3{versions: true, locks: true}
			m := s.open(t)
			testkit.Equal(t, "the first error", m.Put(t.Context(), "a", nil), nil)
			first := s.signedBy()
			testkit.Equal(t, "the second error", m.Put(t.Context(), "b", nil), nil)
			if second := s.signedBy(); !strings.HasPrefix(first, key+" token-") || second == first {
				t.Errorf("signed by %q and then by %q", first, second)
			}
		})
	}
}

func TestAKeyComesWithItsSessionToken(t *testing.T) {
	aws := []string{"AWS_ACCESS_KEY_ID", "aws", "AWS_SECRET_ACCESS_KEY", "secret", "AWS_SESSION_TOKEN", "theirs"}
	for want, variables := range map[string][]string{
		"push ours":  slices.Concat(pushKey, aws, []string{"THYMUS_S3_PUSH_TOKEN", "ours"}),
		"push ":      slices.Concat(pushKey, aws),
		"aws theirs": aws,
	} {
		only(t, variables...)
		s := &fakeS3{versions: true, locks: true}
		testkit.Equal(t, "the error", s.open(t).Put(t.Context(), "key", nil), nil)
		testkit.Equal(t, "signed by", s.signedBy(), want)
	}
}

// Finding credentials sends nothing, so this test could dial no address even if it failed.
func TestNoRoleIsLookedForUnannounced(t *testing.T) {
	for want, variables := range map[string][]string{
		"set THYMUS_S3_PUSH_KEY":      nil,
		"role of an EC2 instance":     {instanceEndpoint, "http://127.0.0.1:1", instanceDisabled, "true"},
		"set both THYMUS_S3_PUSH_KEY": {"THYMUS_S3_PUSH_KEY", "push", instanceEndpoint, "http://127.0.0.1:1"},
	} {
		only(t, variables...)
		_, err := findCredentials(pushing)
		testkit.WantError(t, err, want)
	}
}
