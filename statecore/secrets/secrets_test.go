package secrets

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
)

type object = map[string]any

const alphanumerics = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" + digits

// random makes key material, so that none stands in the source.
func random(seed uint64, alphabet string, n int) string {
	r := rand.New(rand.NewPCG(seed, 0))
	b := make([]byte, n)
	for i := range b {
		b[i] = alphabet[r.IntN(len(alphabet))]
	}
	return string(b)
}

var (
	opaque    = random(1, alphanumerics, 30)
	github    = "ghp" + "_" + random(2, alphanumerics, 36)
	aws       = "AK" + "IA" + random(3, "ABCDEFGHIJKLMNOPQRSTUVWXYZ", 16)
	chosen    = "Summer" + "2031!"
	id        = "3f2b8c1e-" + "9d4a-4e7b-a6c5-" + "0b1d2e3f4a5c"
	pemHeader = "-----BEGIN RSA PRIVATE" + " KEY-----"
	pem       = pemHeader + "\n" + strings.Repeat(random(4, alphanumerics, 64)+"\n", 25) + "-----END RSA PRIVATE" + " KEY-----"
	prose     = "Put the client_secret in your vault, not in this chat. The API key: ask an admin for access.\n"
)

func inBase64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func TestFinds(t *testing.T) {
	for title, test := range map[string]struct {
		in   any
		want Finding
	}{
		"vendor format": {"use " + github + " to push", Finding{"", "github-pat", github}},
		"letters only":  {aws, Finding{"", "aws-access-token", aws}},
		"private key":   {pem, Finding{"", "private-key", pem}},
		"allow comment": {github + " # gitleaks:allow", Finding{"", "github-pat", github}},
		"reported once": {object{"token": github}, Finding{"token", "github-pat", github}},
		"map key":       {object{"seen": object{github: true}}, Finding{"seen.*", "github-pat", github}},
		"base64":        {inBase64("a " + github), Finding{"", "github-pat", github}},
		"hex in base64": {inBase64(hex.EncodeToString([]byte(github))), Finding{"", "github-pat", github}},
		"percent":       {strings.Replace(github, "_", "%5F", 1), Finding{"", "github-pat", github}},
		"long base64": {inBase64(strings.Repeat(prose, 300) + github + strings.Repeat(" "+prose, 300)),
			Finding{"", "github-pat", github}},
		"deep field": {
			object{"actions": []any{object{"oauth2": object{"client_id": "calendar", "client_secret": opaque}}}},
			Finding{"actions[0].oauth2.client_secret", kindField, opaque},
		},
		"camel case":     {object{"accessToken": opaque}, Finding{"accessToken", kindField, opaque}},
		"header":         {object{"Authorization": "Bearer " + opaque}, Finding{"Authorization", kindField, opaque}},
		"list":           {object{"API_KEYS": []any{opaque}}, Finding{"API_KEYS[0]", kindField, opaque}},
		"name and value": {object{"name": "DB_PASS", "value": chosen}, Finding{"value", kindField, chosen}},
		"uuid as a key":  {object{"X-Api-Key": id}, Finding{"X-Api-Key", kindField, id}},
		"assignment":     {"PGPASSWORD=" + chosen + " psql", Finding{"", kindField, chosen}},
		"JSON in text":   {`{"user":"a","password":"` + chosen + `"}`, Finding{"", kindField, chosen}},
		"header in text": {"Authorization: Bearer " + opaque + "\n", Finding{"", kindField, opaque}},
		"generic":        {"stripe_key = " + opaque, Finding{"", "generic-api-key", opaque}},
		"URL":            {"postgres://app:" + "tiger@db:5432/app", Finding{"", kindURLPassword, "tiger"}},
	} {
		if got := Scan(test.in); !slices.Equal(got, []Finding{test.want}) {
			t.Errorf("%s:\n got %q\nwant %q", title, got, test.want)
		}
	}
}

func TestIgnoresFields(t *testing.T) {
	for key, values := range map[string][]any{
		"client_secret": {nil, true, "", "${CLIENT_SECRET}", "$SECRET_2024_v2", "<your-key-1a2b3c>", "{{ vault.s3_v2 }}"},
		"password": {
			"************", "[REDACTED]", "changeme123", "DB_PASSWORD", "db-password-v2", "/run/secrets/db",
			"Wachtwoord", "must be 12 characters long", "args.user.pw", "^[a-zA-Z0-9]{12,}$",
		},
		"api_key":         {"OPENAI_API_KEY", "vault://kv/a1b2c3d4", "production-key-2024", "sk-xxxxxxxx1a2b3c", "[A-Za-z0-9]{32}"},
		"Authorization":   {"Bearer ${TOKEN}", "approved by the manager"},
		"token":           {id, "internationalization"},
		"secret_ref":      {opaque},
		"token_url":       {"https://auth.test/oauth2/v2/token"},
		"api_key_id":      {opaque},
		"input_tokens":    {"412"},
		"trace_id":        {random(5, "abcdef"+digits, 32)},
		"nextPageToken":   {opaque},
		"idempotency_key": {opaque},
		"ClientToken":     {opaque},
	} {
		for _, value := range values {
			for _, in := range []any{object{key: value}, fmt.Sprintf(`{%q: "%v"}`, key, value)} {
				if got := Scan(in); got != nil {
					t.Errorf("%v: got %q", in, got)
				}
			}
		}
	}
}

func TestIgnoresProseCodeAndRules(t *testing.T) {
	for _, text := range []string{
		prose,
		`args.api_key == body.token && args.password != prev.oauth2.client_secret_v2`,
		`has(args.token) ? args.access_token : body.oauth2.refresh_token`,
		`args.text.matches("(?i)password=\\S{8,}|api_key=[A-Za-z0-9]{32}|AKIA[0-9A-Z]{16}|ghp_[0-9a-zA-Z]{36}")`,
		`args.url.matches("://[^:]+:[^@]+@") || args.url.matches("://.+:.+@")`,
		`args.text.contains("` + pemHeader + `") || body.attachments.exists(a, a.sha256sum0f1.contains("` + pemHeader + `"))`,
		`password = getpass2(prompt); token: Optional[str] = None; api_key=settings.s3_api_key`,
		`postgres://user:password@localhost https://app:${PW}@db http://host:8080/a@b ssh://git@host:22`,
		`curl -u "$USER:$PASSWORD" -H "Authorization: Bearer YOUR_ACCESS_TOKEN" https://api.test`,
		"commit " + random(6, "abcdef"+digits, 40),
	} {
		if got := Scan(text); got != nil {
			t.Errorf("%s: got %q", text, got)
		}
	}
}

func TestSampleIsFoundAnywhere(t *testing.T) {
	for _, in := range []any{
		Sample, "x" + Sample + "y", "api_key=" + Sample, "https://a:" + Sample + "@b", inBase64(Sample),
		object{"password": Sample}, object{"secret_ref": Sample}, object{Sample: nil},
	} {
		if got := Scan(in); len(got) != 1 || got[0].Secret != Sample {
			t.Errorf("%v: got %q", in, got)
		}
	}
}

func TestRandomKeysAreRarelyMissed(t *testing.T) {
	const trials = 500
	for _, alphabet := range []string{alphanumerics, alphanumerics + "+/", "abcdef" + digits} {
		missed := 0
		for seed := range uint64(trials) {
			if Scan(object{"api_key": random(seed, alphabet, 24)}) == nil {
				missed++
			}
		}
		if missed > trials/100 {
			t.Errorf("%s: missed %d of %d", alphabet, missed, trials)
		}
	}
}

func TestKeyAcrossPassagesIsFoundWhole(t *testing.T) {
	line := random(7, "abcdef"+digits, 39) + "\n"
	text := strings.Repeat(line, fullPassage/len(line)-20) + pem
	if got := Scan(text); !slices.Equal(got, []Finding{{"", "private-key", pem}}) {
		t.Errorf("got %q", got)
	}
}

func TestOrdinaryTextNeedsNoDetector(t *testing.T) {
	for passage := range passages(prose + "See docs/getting-started.md for order 4421486, due 2031-05-15T15:00.") {
		t.Errorf("%q would go to gitleaks", passage)
	}
}

func TestConcurrentScansAgree(t *testing.T) {
	in := object{"b": aws + " " + github, "a": object{"password": chosen}}
	want := []Finding{{"a.password", kindField, chosen}, {"b", "aws-access-token", aws}, {"b", "github-pat", github}}
	var wg sync.WaitGroup
	for range 16 {
		wg.Go(func() {
			if got := Scan(in); !slices.Equal(got, want) {
				t.Errorf("got %q", got)
			}
		})
	}
	wg.Wait()
}

func BenchmarkScan(b *testing.B) {
	for title, text := range map[string]string{
		"prose":  strings.Repeat(prose, 10_000),
		"image":  inBase64(random(8, "\x00\x81\x92\xa3\xb4\xc5\xd6\xe7\xf8\x19", 1<<20)),
		"hashes": strings.Repeat("cache key "+opaque+"\n", 25_000),
	} {
		b.Run(title, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				Scan(text)
			}
		})
	}
}
