package node_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/thymus-network/thymus/internal/incident"
	"github.com/thymus-network/thymus/internal/operator/captoken"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/internal/testkit/sharedtest"
	"github.com/thymus-network/thymus/node"
)

func TestAgentStatesNpmClientWorksUnmodified(t *testing.T) {
	sharedtest.Programs(t, "node")
	client := sharedtest.Env(t, "THYMUS_AGENTSTATE_NPM")
	n := start(t, node.Config{Keys: node.Keys{Active: "secret"}})
	cmd := exec.CommandContext(t.Context(), "node", "testdata/agentstate-client.mjs", client, n.API())
	cmd.Env = append(os.Environ(), "no_proxy=*",
		"AGENTSTATE_API_KEY="+captoken.Mint("active", "secret", captoken.Claims{Namespaces: []string{"shop"}}))
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "all passed") {
		t.Errorf("%v\n%s", err, out)
	}
}

// checkHealth makes a gRPC call by hand, and returns its status.
func checkHealth(transport *http.Transport, base string) (string, error) {
	defer transport.CloseIdleConnections()
	const emptyMessage = "\x00\x00\x00\x00\x00"
	resp, err := (&http.Client{Transport: transport}).Post(base+"/grpc.health.v1.Health/Check",
		"application/grpc", strings.NewReader(emptyMessage))
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	_, err = io.Copy(io.Discard, resp.Body)
	return resp.Trailer.Get("Grpc-Status"), err
}

func TestGRPCIsServedOnlyWhenAskedFor(t *testing.T) {
	testkit.Equal(t, "the address by default", start(t, node.Config{}).GRPC(), "")
	n := start(t, node.Config{GRPC: "127.0.0.1:0"})
	plain := &http.Transport{Protocols: new(http.Protocols)}
	plain.Protocols.SetUnencryptedHTTP2(true)
	addr := testkit.Must(control.Identify.Call(t.Context(), n.operator, control.None{})).GRPC
	testkit.Equal(t, "the health check's status", testkit.Must(checkHealth(plain, "http://"+addr)), 0)

	_, err := node.Start(t.Context(), node.Config{Dir: t.TempDir(), Listen: "127.0.0.1:0", GRPC: ":0"})
	testkit.WantError(t, err, "beyond loopback")
}

// selfSigned writes a certificate for node.test, which is also its own authority.
func selfSigned(t *testing.T) node.TLS {
	key := testkit.Must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{
		DNSNames: []string{"node.test"}, NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true,
	}
	save := func(kind string, der []byte) string {
		path := filepath.Join(t.TempDir(), "file.pem")
		testkit.OK(os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
		return path
	}
	cert := save("CERTIFICATE", testkit.Must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)))
	return node.TLS{Cert: cert, Key: save("PRIVATE KEY", testkit.Must(x509.MarshalPKCS8PrivateKey(key))), ClientCA: cert}
}

func TestTLSServesCommandsAndAsksGRPCClientsForACertificate(t *testing.T) {
	files := selfSigned(t)
	n := start(t, node.Config{GRPC: "127.0.0.1:0", TLS: files})
	api := testkit.Must(control.Identify.Call(t.Context(), n.operator, control.None{})).API
	testkit.Equal(t, "the scheme", strings.HasPrefix(api, "https://"), true)

	pair, roots := testkit.Must(tls.LoadX509KeyPair(files.Cert, files.Key)), x509.NewCertPool()
	roots.AddCert(pair.Leaf)
	with := func(certificates ...tls.Certificate) *http.Transport {
		return &http.Transport{
			ForceAttemptHTTP2: true, TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: "node.test", Certificates: certificates},
		}
	}
	testkit.Equal(t, "with a certificate", testkit.Must(checkHealth(with(pair), "https://"+n.GRPC())), 0)
	if _, err := checkHealth(with(), "https://"+n.GRPC()); err == nil {
		t.Error("a gRPC client with no certificate was served")
	}
	_, err := node.Start(t.Context(), node.Config{Dir: t.TempDir(), Listen: "127.0.0.1:0", TLS: node.TLS{Cert: files.Cert}})
	testkit.WantError(t, err, "tls_key")
}

func TestAgentStatesDirectoryIsNotServedAsEmpty(t *testing.T) {
	dir := t.TempDir()
	testkit.OK(os.Mkdir(filepath.Join(dir, "wal"), 0o700))
	testkit.OK(os.WriteFile(filepath.Join(dir, "wal", "00000001.wal"), []byte("ASTW"), 0o600))
	_, err := node.Start(t.Context(), node.Config{Dir: dir, Listen: "127.0.0.1:0"})
	testkit.WantError(t, err, "thymus migrate")
}

func TestAnAdoptedInvariantRefusesWithTheSame409(t *testing.T) {
	origin, peer := start(t, node.Config{}), start(t, node.Config{})
	const put, debt = "POST /v1/bank/objects", `{"type":"account","body":{"balance":-5}}`
	const refusal = `{"error":"invariant_violation","violations":["field 'body.balance' must be >= 0 but got -5"]}`
	origin.expect("POST /admin/namespaces/bank/invariants", `{"rules":[{"field":"body.balance","gte":0}]}`, 200, "")
	origin.expect(put, `{"type":"account","body":{"balance":5}}`, 200, "")
	origin.expect(put, debt, 409, refusal)

	violation := testkit.Must(control.Violations.Call(t.Context(), origin.operator, control.None{}))[0].ID
	built := testkit.Must(control.Build.Call(t.Context(), origin.operator, incident.DraftRequest{Violation: violation}))
	testkit.Must(control.AddCapsule.Call(t.Context(), peer.operator, control.Addition{Envelope: built.Envelope}))
	peer.expect("POST /operator/v1/capsules/adopt", `{"cid":"`+built.CID+`"}`, 200, "enforced", "Authorization", peer.bearer())
	peer.expect(put, debt, 409, refusal)
}
