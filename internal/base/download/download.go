// Package download gets files over HTTPS. An address may hold credentials, which no error repeats.
package download

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/thymus-network/thymus/internal/base/textfile"
)

const maxRedirects = 10

var errNotHTTPS = errors.New("only an https address will do")

// IsAddress tells an address from the name of a file.
func IsAddress(text string) bool { return strings.Contains(text, "://") }

// Parse checks an address.
func Parse(address string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	switch {
	case err != nil || u.Scheme == "https" && u.Host == "":
		return nil, errors.New("the address is not a URL such as https://example.com/rules; percent-encode any password in it")
	case u.Scheme != "https":
		return nil, fmt.Errorf("%s: %w", Redacted(u), errNotHTTPS)
	}
	return u, nil
}

// Redacted spells an address without its user, password and query, any of which may be a token.
func Redacted(u *url.URL) string {
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath}).String()
}

var client = &http.Client{CheckRedirect: func(next *http.Request, before []*http.Request) error {
	if next.URL.Scheme != "https" {
		return fmt.Errorf("it redirects, and %w", errNotHTTPS)
	}
	if len(before) >= maxRedirects {
		return fmt.Errorf("it redirects more than %d times", maxRedirects)
	}
	next.Header.Del("Referer") // it has the query
	return nil
}}

// ErrUnchanged is the answer to a conditional request for a file that is as it was.
var ErrUnchanged = errors.New("the server answered 304 Not Modified")

// Get returns an answer with the status 200, whose body the caller must close. It refuses at once
// a file that is said to be larger than limit. Its errors leave it to the caller to name the file.
func Get(ctx context.Context, u *url.URL, header http.Header, limit int64) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return nil, withoutAddress(err)
	}
	maps.Copy(req.Header, header)
	resp, err := client.Do(req)
	switch {
	case err != nil:
		return nil, withoutAddress(err)
	case resp.StatusCode == http.StatusNotModified:
		err = ErrUnchanged
	case resp.StatusCode != http.StatusOK:
		err = fmt.Errorf("the server answered %d %s", resp.StatusCode, http.StatusText(resp.StatusCode))
	case resp.ContentLength > limit:
		err = &textfile.TooLargeError{Path: "it", Limit: limit}
	default:
		return resp, nil
	}
	resp.Body.Close()
	return nil, err
}

func withoutAddress(err error) error {
	failed, ok := errors.AsType[*url.Error](err)
	switch {
	case !ok:
		return err
	case strings.Contains(failed.Err.Error(), "Location header"):
		return errors.New("it redirects to an address that cannot be read") // which may repeat the query
	}
	return failed.Err
}
