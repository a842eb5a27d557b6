//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/internal/archive/replica"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/internal/testkit/sharedtest"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/snapshot"
	"github.com/thymus-network/thymus/statecore/snapshot/mirror"
	"github.com/thymus-network/thymus/statecore/snapshot/snapstore"
)

const bucket = "locked"

const s3Users = `{"identities": [
	{"name": "admin", "credentials": [{"accessKey": "admin", "secretKey": "admin-secret"}], "actions": ["Admin", "Read", "List", "Write"]},
	{"name": "read", "credentials": [{"accessKey": "read", "secretKey": "read-secret"}], "actions": ["Read", "List"]},
	{"name": "push", "credentials": [{"accessKey": "push", "secretKey": "push-secret"}]}]}`

// putOnly is all that the node may do. SeaweedFS's own action Write would let it delete too.
const putOnly = `{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Principal": "arn:aws:iam::000000000000:user/push",
	"Action": ["s3:PutObject", "s3:PutObjectRetention"], "Resource": "arn:aws:s3:::locked/*"}]}`

// startS3 runs SeaweedFS on loopback with a locked bucket, and returns its address and a way to be each user.
func startS3(t *testing.T) (endpoint string, as func(user string) *minio.Client) {
	sharedtest.Programs(t, "weed")
	// No node may fall back on a key or a role of this machine's.
	for _, name := range slices.Concat(mirror.CredentialVariables()...) {
		testkit.OK(os.Unsetenv(name))
	}
	dir, port := t.TempDir(), freePort()
	testkit.OK(os.WriteFile(filepath.Join(dir, "s3.json"), []byte(s3Users), 0o600))
	args := []string{
		"server",
		"-dir=.",
		"-ip=127.0.0.1",
		"-ip.bind=127.0.0.1",
		"-master.telemetry=false",
		"-master.volumeSizeLimitMB=64",
		"-volume.max=32",
		"-volume.minFreeSpace=0",
		"-filer.localSocket=filer.sock",
		"-s3",
		"-s3.config=s3.json",
		"-s3.localSocket=s3.sock",
		"-s3.port.iceberg=0",
		"-s3.port=" + port,
	}
	for _, service := range []string{"master", "volume", "filer", "s3"} {
		grpc := freePort()
		args = append(args, "-"+service+".port.grpc="+grpc)
		if service != "s3" {
			args = append(args, "-"+service+".port="+freePort())
		}
		t.Cleanup(func() { os.Remove("/tmp/seaweedfs-" + service + "-grpc-" + grpc + ".sock") }) // it takes no other folder for these
	}
	weed, log := exec.Command("weed", args...), testkit.Must(os.Create(filepath.Join(dir, "log")))
	defer log.Close()
	weed.Dir, weed.Env, weed.Stderr = dir, []string{"HOME=" + dir, "TMPDIR=" + dir, "WEED_MASTER_VOLUME_GROWTH_COPY_1=1"}, log
	testkit.OK(weed.Start())
	t.Cleanup(func() {
		_, _ = weed.Process.Kill(), weed.Wait()
		if t.Failed() {
			t.Logf("%s", testkit.Must(os.ReadFile(log.Name())))
		}
	})
	as = func(user string) *minio.Client {
		return testkit.Must(
			minio.New(
				"127.0.0.1:"+port,
				&minio.Options{Creds: credentials.NewStaticV4(user, user+"-secret", ""), Region: "us-east-1", MaxRetries: 1},
			),
		)
	}
	testkit.Eventually(t, "a bucket", func() bool {
		return as("admin").MakeBucket(t.Context(), bucket, minio.MakeBucketOptions{ObjectLocking: true}) == nil
	})
	testkit.OK(as("admin").SetBucketPolicy(t.Context(), bucket, putOnly))
	return "http://127.0.0.1:" + port, as
}

// holding runs a command that has one of the bucket's two credentials, and decodes what it prints.
func holding[T any](p *peer, user string, args ...string) (answer T) {
	p.t.Helper()
	cmd, use := p.command(args...), "THYMUS_S3_"+strings.ToUpper(user)
	cmd.Env, cmd.Stderr = append(os.Environ(), use+"_KEY="+user, use+"_SECRET="+user+"-secret"), p.t.Output()
	if out, err := cmd.Output(); err != nil || json.Unmarshal(out, &answer) != nil {
		p.t.Fatalf("thymus %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return answer
}

func TestANodeIsRebuiltFromALockedBucket(t *testing.T) {
	t.Parallel()
	endpoint, as := startS3(t)
	ctx, address := t.Context(), "s3://"+bucket+"/one?lock=1d&endpoint="+endpoint
	old := startPeer(t)
	send := func(p *peer, e string) string { return testkit.Must(postEvent(p.API, json.RawMessage(e))) }
	const refund = `{"run":"r","op":"call","tool":"refund","args":{"id":"A7"},"result":"ok"}`
	old.do("rule", "add", old.write("rule.yaml", []byte(testkit.RefundOnce)))
	send(old, refund)
	send(old, `{"op":"put","type":"account","id":"a","body":100}`)
	good := ask[snapshot.Info](old, "snapshot", "create")
	old.kill()
	old.write("config.yaml", fmt.Appendf(nil, "push_every: off\nmirrors: %q\n", address))
	first := holding[[]replica.Pushed](old, "push", "snapshot", "push")[0]
	old.start()
	send(old, `{"op":"put","type":"account","id":"a","body":0}`)

	// The node cannot read the bucket, but an operator can lend it the means to heal.
	testkit.OK(os.RemoveAll(filepath.Join(old.dir, snapstore.Folder, "parts")))
	testkit.Equal(t, "whole without the credential", ask[snapshot.Checkup](old, "snapshot", "verify").OK, false)
	testkit.Equal(t, "healed", len(holding[snapshot.Checkup](old, "read", "snapshot", "verify").Healed), first.Parts)
	old.kill()
	second := holding[[]replica.Pushed](old, "push", "snapshot", "push")[0]
	was := ask[statecore.Verification](old, "verify")
	if first.Parts == 0 || second.Parts > 0 || first.Entries+second.Entries != was.Entries {
		t.Errorf("pushed %+v and then %+v, of %d entries", first, second, was.Entries)
	}
	checkpoint := old.write("checkpoint", ask[json.RawMessage](old, "audit", "checkpoint"))

	var versions []minio.ObjectInfo
	for v := range as("admin").ListObjectsIter(ctx, bucket, minio.ListObjectsOptions{Recursive: true, WithVersions: true}) {
		testkit.OK(v.Err)
		versions = append(versions, v)
	}
	testkit.Equal(t, "versions", len(versions), first.Parts+4)
	for _, v := range versions {
		mode, until, err := as("admin").GetObjectRetention(ctx, bucket, v.Key, v.VersionID)
		if err != nil || *mode != minio.Compliance || time.Until(*until) < 23*time.Hour {
			t.Errorf("%s is locked as %v until %v: %v", v.Key, mode, until, err)
		}
		_, statErr := as("push").StatObject(ctx, bucket, v.Key, minio.StatObjectOptions{})
		for what, err := range map[string]error{
			"the admin's delete": as("admin").RemoveObject(ctx, bucket, v.Key,
				minio.RemoveObjectOptions{VersionID: v.VersionID, GovernanceBypass: true}),
			"the node's delete": as("push").RemoveObject(ctx, bucket, v.Key, minio.RemoveObjectOptions{}),
			"the node's read":   statErr,
			"the node's list":   (<-as("push").ListObjects(ctx, bucket, minio.ListObjectsOptions{})).Err,
		} {
			testkit.Equal(t, what+" of "+v.Key, minio.ToErrorResponse(err).Code, "AccessDenied")
		}
		// What a lock does not stop: a newer version, and a delete marker over that.
		testkit.Must(
			as("push").PutObject(ctx, bucket, v.Key, strings.NewReader("bad"), 3, minio.PutObjectOptions{DisableContentSha256: true}),
		)
		testkit.OK(as("admin").RemoveObject(ctx, bucket, v.Key, minio.RemoveObjectOptions{}))
	}

	// It was the lock that refused the admin.
	unlocked := testkit.Must(
		as("admin").PutObject(ctx, bucket, "unlocked", strings.NewReader("x"), 1, minio.PutObjectOptions{DisableContentSha256: true}),
	)
	testkit.OK(as("admin").RemoveObject(ctx, bucket, unlocked.Key, minio.RemoveObjectOptions{VersionID: unlocked.VersionID}))

	testkit.OK(as("admin").MakeBucket(ctx, "plain", minio.MakeBucketOptions{}))
	plain := old.command("snapshot", "push", "--mirror", "s3://plain?endpoint="+endpoint)
	plain.Env = append(os.Environ(), "THYMUS_S3_PUSH_KEY=admin", "THYMUS_S3_PUSH_SECRET=admin-secret")
	if out, _ := plain.CombinedOutput(); plain.ProcessState.ExitCode() != cli.ExitTrouble {
		t.Errorf("a bucket with no lock took a push: %s", out)
	}

	fresh := &peer{t: t, dir: t.TempDir()}
	if r := holding[replica.Rebuilt](
		fresh,
		"read",
		"snapshot",
		"rebuild",
		address,
		"--signed-by",
		string(old.ID),
	); !r.OK ||
		r.Snapshots.Parts != first.Parts {
		t.Fatalf("%+v", r)
	}
	testkit.Equal(
		t,
		"the chain",
		ask[statecore.Verification](fresh, "verify", "--checkpoint", checkpoint, "--signed-by", string(old.ID)),
		was,
	)
	fresh.start()
	if answer := send(fresh, refund); !strings.Contains(answer, `"decision":"deny"`) || ask[control.Identity](fresh, "id").ID == old.ID {
		t.Errorf("the second refund got %s, or the key was in the bucket", answer)
	}
	testkit.Equal(t, "restored", string(ask[snapshot.Restored](fresh, "snapshot", "restore", good.ID).Objects[0].Fields[0].To), "100")
}

func TestAServerThatIgnoresLocksTakesNoPush(t *testing.T) {
	t.Parallel()
	agreeable := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) }))
	t.Cleanup(agreeable.Close)
	p := &peer{t: t, dir: t.TempDir()}
	p.do("rule", "add", p.write("rule.yaml", []byte(testkit.RefundOnce)))
	// The second push must not take the first for done.
	for range 2 {
		push := p.command("snapshot", "push", "--mirror", "s3://bucket?region=here&endpoint="+agreeable.URL)
		push.Env = append(os.Environ(), "THYMUS_S3_PUSH_KEY=push", "THYMUS_S3_PUSH_SECRET=secret")
		if out, _ := push.CombinedOutput(); push.ProcessState.ExitCode() != cli.ExitTrouble ||
			!strings.Contains(string(out), "Object Lock") {
			t.Errorf("%v: %s", push.ProcessState, out)
		}
	}
}
