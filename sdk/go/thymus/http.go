package thymus

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"
)

const (
	maxRequest = 4 << 20
	firstRetry = 100 * time.Millisecond
)

// A request is a POST of its body, or with none a GET.
type request struct {
	path    string
	body    any
	headers map[string]string
	once    bool // a second copy could have an effect of its own
}

func segment(name string) string { return strings.ReplaceAll(url.PathEscape(name), ".", "%2E") }

func (c *Client) send(ctx context.Context, r request, answer any) error {
	_, err := c.exchange(ctx, r, answer)
	return err
}

func (c *Client) exchange(ctx context.Context, r request, answer any) (http.Header, error) {
	body, err := encode(r.body)
	if err != nil {
		return nil, err
	}
	for failures := 0; ; failures++ {
		header, err := c.try(ctx, r, body, answer)
		var refused *RefusedError
		transient := errors.Is(err, ErrUnavailable) || errors.As(err, &refused) && refused.Status == http.StatusTooManyRequests
		// The caller's deadline is no outage, and must not let a call run unchecked.
		if transient && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if !transient || r.once || failures >= c.config.Retries {
			return header, err
		}
		if err := backOff(ctx, firstRetry, failures); err != nil {
			return nil, err
		}
	}
}

func encode(v any) ([]byte, error) {
	if v == nil {
		return nil, nil
	}
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return nil, fmt.Errorf("thymus: %w", err)
	}
	// The node would hang up on it, and that must not pass for being down.
	if body.Len() > maxRequest {
		return nil, &RefusedError{http.StatusRequestEntityTooLarge, "the request is larger than the limit of 4 MiB"}
	}
	return body.Bytes(), nil
}

func (c *Client) try(ctx context.Context, r request, body []byte, answer any) (http.Header, error) {
	ctx, cancel := context.WithTimeout(ctx, c.config.Timeout)
	defer cancel()
	resp, err := c.open(ctx, r, body)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	if err != nil {
		return nil, lost(err)
	}
	if answer == nil {
		return resp.Header, nil
	}
	return resp.Header, c.decode(data, answer)
}

func (c *Client) open(ctx context.Context, r request, body []byte) (*http.Response, error) {
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	req, err := http.NewRequestWithContext(ctx, method, c.config.URL+r.path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if c.config.Token != "" {
		req.Header.Set("Authorization", "Bearer "+c.config.Token)
	}
	for name, value := range r.headers {
		req.Header.Set(name, value)
	}
	for name, values := range req.Header {
		if strings.ContainsFunc(values[0], unicode.IsControl) {
			return nil, fmt.Errorf("thymus: the header %s cannot hold a control character", name)
		}
	}
	resp, err := c.config.HTTP.Do(req)
	if err != nil {
		return nil, lost(err)
	}
	if resp.StatusCode < http.StatusMultipleChoices {
		return resp, nil
	}
	defer resp.Body.Close()
	var why refusal
	if json.NewDecoder(resp.Body).Decode(&why) == nil && why.Error != "" {
		return nil, why.err(resp.StatusCode)
	}
	if err := why.err(resp.StatusCode); errors.Is(err, ErrUnavailable) {
		return nil, lost(errors.New(resp.Status))
	}
	return nil, fmt.Errorf("thymus: %s answered %s; is it a Thymus node?", c.config.URL, resp.Status)
}

func lost(cause error) error { return fmt.Errorf("%w: %w", ErrUnavailable, cause) }

func (c *Client) decode(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber() // a float64 would round a long id
	if err := decoder.Decode(into); err != nil {
		return fmt.Errorf("thymus: the answer from %s: %w", c.config.URL, err)
	}
	return nil
}

func backOff(ctx context.Context, first time.Duration, failures int) error {
	longest := min(first<<min(failures, 10), 5*time.Second)
	return sleep(ctx, longest-rand.N(longest/2))
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
