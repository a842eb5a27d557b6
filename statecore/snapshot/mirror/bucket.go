package mirror

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"github.com/thymus-network/thymus/internal/base/timetext"
	"github.com/thymus-network/thymus/statecore/snapshot"
)

const (
	usualLock = 30 * 24 * time.Hour
	// A compliance lock cannot be shortened, so a slip of the unit must not get through.
	minLock, maxLock = time.Minute, 3660 * 24 * time.Hour
	requestTime      = 5 * time.Minute
	tries            = 3
)

// ReadingAs returns a mirror that reads with another credential, if there is one and it needs any.
func ReadingAs(m snapshot.Mirror, c Credential) snapshot.Mirror {
	b, ok := m.(bucket)
	if !ok || c == (Credential{}) {
		return m
	}
	b.reader = b.client(c.static(reading))
	return b
}

type bucket struct {
	name, prefix, region string
	endpoint             *url.URL
	lock                 time.Duration
	pusher, reader       func() (*minio.Client, error)
	// locks is set once the server has shown that it locks what it is sent.
	locks *atomic.Bool
}

func openBucket(address string) (snapshot.Mirror, error) {
	u, err := url.Parse(address)
	if err != nil || u.User != nil {
		return nil, fmt.Errorf("a bucket is written s3://BUCKET/PREFIX?endpoint=URL&region=NAME&lock=30d, with its key in %s and %s",
			pushing.id, pushing.secret)
	}
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return nil, err
	}
	for key := range query {
		if key != "endpoint" && key != "region" && key != "lock" {
			return nil, fmt.Errorf("%.40q is not one of endpoint, region, lock", key)
		}
	}
	if err := s3utils.CheckValidBucketName(u.Host); err != nil {
		return nil, err
	}
	prefix := strings.TrimLeft(strings.TrimRight(u.Path, "/")+"/", "/")
	b := bucket{name: u.Host, prefix: prefix, region: query.Get("region"), lock: usualLock, locks: new(atomic.Bool)}
	b.endpoint, err = url.Parse(cmp.Or(query.Get("endpoint"), "https://s3.amazonaws.com"))
	e := b.endpoint
	if err != nil || e.Scheme != "http" && e.Scheme != "https" || e.Host == "" || e.User != nil || strings.Trim(e.Path, "/") != "" {
		return nil, errors.New("an endpoint is written https://HOST or http://HOST:PORT")
	}
	if query.Has("lock") {
		if b.lock, err = timetext.Duration(query.Get("lock")); err != nil || b.lock < minLock || b.lock > maxLock {
			return nil, errors.New("a lock is from a minute to ten years, such as 30d")
		}
	}
	b.pusher = b.client(findCredentials(pushing))
	b.reader = b.client(findCredentials(reading))
	return b, nil
}

// client puts off the error of missing credentials, as a node may never need the one for reading.
func (b bucket) client(creds *credentials.Credentials, missing error) func() (*minio.Client, error) {
	return sync.OnceValues(func() (*minio.Client, error) {
		if missing != nil {
			return nil, missing
		}
		// With no region given, the client takes it from the endpoint's name, or else asks the server.
		options := &minio.Options{Creds: creds, Secure: b.endpoint.Scheme == "https", Region: b.region, MaxRetries: tries}
		return minio.New(b.endpoint.Host, options)
	})
}

func (b bucket) String() string {
	return fmt.Sprintf("s3://%s/%s at %s", b.name, b.prefix, b.endpoint.Host)
}

func (b bucket) Lock() time.Duration { return b.lock }

// Put fails unless the server locks the copy. Object Lock cannot be turned off, so that is confirmed only once.
func (b bucket) Put(ctx context.Context, key string, data []byte) error {
	client, err := b.pusher()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTime)
	defer cancel()
	until := time.Now().Add(b.lock).UTC().Truncate(time.Second)
	put, err := client.PutObject(ctx, b.name, b.prefix+key, bytes.NewReader(data), int64(len(data)), minio.PutObjectOptions{
		Mode: minio.Compliance, RetainUntilDate: until, DisableMultipart: true,
		// The signed MD5 covers the body. Not every server applies its policies to a body that is signed in chunks.
		SendContentMd5: true, DisableContentSha256: true,
	})
	if err != nil || b.locks.Load() {
		return err
	}
	if err := confirmLock(ctx, client, put, until); err != nil {
		return err
	}
	b.locks.Store(true)
	return nil
}

// Copies goes by version, since a lock stops neither a newer version nor a delete marker from hiding a good one.
func (b bucket) Copies(ctx context.Context, prefix string) iter.Seq2[snapshot.Copy, error] {
	return func(yield func(snapshot.Copy, error) bool) {
		client, err := b.reader()
		if err != nil {
			yield(snapshot.Copy{}, err)
			return
		}
		everyVersion := minio.ListObjectsOptions{Prefix: b.prefix + prefix, Recursive: true, WithVersions: true}
		for v := range client.ListObjectsIter(ctx, b.name, everyVersion) {
			read := func(limit int64) ([]byte, error) {
				ctx, cancel := context.WithTimeout(ctx, requestTime)
				defer cancel()
				object, err := client.GetObject(ctx, b.name, v.Key, minio.GetObjectOptions{VersionID: v.VersionID})
				if err != nil {
					return nil, err
				}
				return readAtMost(object, limit)
			}
			if !v.IsDeleteMarker && !yield(snapshot.Copy{Stored: v.LastModified, Read: read}, v.Err) || v.Err != nil {
				return
			}
		}
		// A listing that was cancelled ends as if it were whole.
		if err := ctx.Err(); err != nil {
			yield(snapshot.Copy{}, err)
		}
	}
}

var errNoLock = errors.New("the server took the copy but has not locked it; use a bucket with Object Lock, or a directory")

// confirmLock finds out whether a version that was just put is locked until a time.
// A server that knows nothing of Object Lock ignores the request for one, and says yes.
func confirmLock(ctx context.Context, client *minio.Client, put minio.UploadInfo, until time.Time) error {
	mode, lockedUntil, err := client.GetObjectRetention(ctx, put.Bucket, put.Key, put.VersionID)
	switch {
	case minio.ToErrorResponse(err).Code == minio.AccessDenied:
		return tryLock(ctx, client, put, until)
	case err != nil:
		return unconfirmed(err)
	case mode == nil || *mode != minio.Compliance || lockedUntil == nil || lockedUntil.Before(until):
		return errNoLock
	}
	return nil
}

// tryLock is for a credential that may set locks but not read them. A real
// lock can be made longer, and cannot be made shorter again.
func tryLock(ctx context.Context, client *minio.Client, put minio.UploadInfo, until time.Time) error {
	// Object Lock needs versions. A server without them might also take what follows for the object's new content.
	if put.VersionID == "" || put.VersionID == "null" {
		return errNoLock
	}
	lockUntil := func(t time.Time) error {
		return client.PutObjectRetention(ctx, put.Bucket, put.Key, minio.PutObjectRetentionOptions{
			VersionID: put.VersionID, Mode: new(minio.Compliance), RetainUntilDate: &t,
		})
	}
	if err := lockUntil(until.Add(time.Second)); err != nil {
		return unconfirmed(err)
	}
	switch err := lockUntil(until); {
	case err == nil:
		return errNoLock
	case minio.ToErrorResponse(err).StatusCode/100 != 4:
		return unconfirmed(err)
	}
	return nil
}

func unconfirmed(err error) error {
	return fmt.Errorf("the server took the copy but does not confirm its lock, so it may have no Object Lock: %w", err)
}
