package mirror

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/minio/minio-go/v7"
)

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
