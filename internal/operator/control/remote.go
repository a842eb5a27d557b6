package control

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/thymus-network/thymus/internal/config/datadir"
)

// The variables that name a node on another machine, and the token for it.
const (
	NodeVariable  = "THYMUS_NODE"
	TokenVariable = "THYMUS_TOKEN"
)

// CheckRemote says what is wrong with a node's address.
func CheckRemote(address string) error {
	u, err := url.Parse(address)
	switch {
	case err == nil && u.User != nil:
		return fmt.Errorf("a node's URL cannot have a password in it; put the token in %s", TokenVariable)
	case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || u.RawQuery+u.Fragment != "":
		return fmt.Errorf("%.200q is not a node's URL, such as https://thymus.example.com", address)
	}
	return nil
}

// Remote returns a client for the node at an address. Its token comes from the environment, where no other user can see it.
func Remote(address string) (*Client, error) {
	if err := CheckRemote(address); err != nil {
		return nil, err
	}
	token := strings.TrimSpace(os.Getenv(TokenVariable))
	if token == "" {
		return nil, errors.New("a remote node needs a token in " + TokenVariable + ": the operator's, an approver's or the hooks'")
	}
	return &Client{
		running:       datadir.Running{API: strings.TrimSuffix(address, "/")},
		operatorToken: func() (string, error) { return token, nil },
		http: &http.Client{
			// Sandboxes often reach the outside only through a proxy.
			Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true, TLSHandshakeTimeout: 10 * time.Second},
			// A redirect would hand the request to a host that nobody named.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}, nil
}
