package mirror

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/thymus-network/thymus/statecore/snapshot"
)

// A Credential is an access key. A temporary one has a session token.
type Credential struct {
	ID     string `json:"id"`
	Secret string `json:"secret"`
	Token  string `json:"token,omitempty"`
}

type keyVariables struct{ id, secret, token string }

var (
	pushing = keyVariables{"THYMUS_S3_PUSH_KEY", "THYMUS_S3_PUSH_SECRET", "THYMUS_S3_PUSH_TOKEN"}
	reading = keyVariables{"THYMUS_S3_READ_KEY", "THYMUS_S3_READ_SECRET", "THYMUS_S3_READ_TOKEN"}
	// awsKey serves whichever of the two is not given.
	awsKey = keyVariables{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"}
)

func (v keyVariables) names() []string { return []string{v.id, v.secret, v.token} }

func (v keyVariables) credential() Credential {
	return Credential{ID: getenv(v.id), Secret: getenv(v.secret), Token: getenv(v.token)}
}

func getenv(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// ReadCredential returns the one in the environment, which a command lends to a node that has none.
func ReadCredential() Credential { return reading.credential() }

// static returns the credentials of a key that came from some variables.
func (c Credential) static(from keyVariables) (*credentials.Credentials, error) {
	if c.ID == "" || c.Secret == "" {
		return nil, fmt.Errorf("set both %s and %s", from.id, from.secret)
	}
	return credentials.NewStaticV4(c.ID, c.Secret, c.Token), nil
}

// findCredentials takes the key for one use, else AWS's usual one, else a role. It asks nobody yet.
func findCredentials(use keyVariables) (*credentials.Credentials, error) {
	for _, from := range []keyVariables{use, awsKey} {
		if c := from.credential(); c != (Credential{}) {
			return c.static(from)
		}
	}
	if role := announcedRole(); role != nil {
		return credentials.New(role), nil
	}
	return nil, fmt.Errorf("set %s and %s, or for the role of an EC2 instance %s", use.id, use.secret, instanceEndpoint)
}

// The variables by which AWS's platforms, or an operator, say that there is a role.
const (
	webIdentityFile  = "AWS_WEB_IDENTITY_TOKEN_FILE"
	stsEndpoint      = "AWS_ENDPOINT_URL_STS"
	stsRegion        = "AWS_REGION"
	containerPath    = "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"
	containerURL     = "AWS_CONTAINER_CREDENTIALS_FULL_URI"
	instanceEndpoint = "AWS_EC2_METADATA_SERVICE_ENDPOINT"
	instanceDisabled = "AWS_EC2_METADATA_DISABLED"
)

// roleVariables also has those that only minio-go reads.
var roleVariables = []string{
	webIdentityFile, stsEndpoint, "AWS_ROLE_ARN", "AWS_ROLE_SESSION_NAME",
	containerPath, containerURL, "AWS_CONTAINER_AUTHORIZATION_TOKEN", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
	instanceEndpoint, instanceDisabled,
}

const roleTime = 10 * time.Second

// announcedRole returns the role that the environment tells of, or nil. Left to itself,
// minio-go would go on to probe EC2's metadata address, which elsewhere could be anyone's.
func announcedRole() *credentials.IAM {
	// A container's or an instance's endpoint is local, so no proxy is asked, nor shown the key.
	local := &http.Client{Timeout: roleTime, Transport: &http.Transport{DisableKeepAlives: true}}
	instance := strings.TrimRight(getenv(instanceEndpoint), "/")
	switch {
	case getenv(webIdentityFile) != "":
		return &credentials.IAM{Client: &http.Client{Timeout: roleTime}, Endpoint: getenv(stsEndpoint)}
	case cmp.Or(getenv(containerPath), getenv(containerURL)) != "":
		return &credentials.IAM{Client: local}
	case instance != "" && !strings.EqualFold(getenv(instanceDisabled), "true"):
		return &credentials.IAM{Client: local, Endpoint: instance}
	}
	return nil
}

// CredentialVariables names all that credentials can come from, in groups that belong together.
func CredentialVariables() [][]string {
	return [][]string{pushing.names(), reading.names(), awsKey.names(), roleVariables, {stsRegion}}
}

// VariablesFor names those that a node with some mirrors needs. AWS's own may be
// set for any other purpose, and are among them only if the node would push with them.
func VariablesFor(mirrors []snapshot.Mirror) []string {
	names := slices.Concat(pushing.names(), reading.names())
	hasBucket := slices.ContainsFunc(mirrors, func(m snapshot.Mirror) bool {
		_, ok := m.(bucket)
		return ok
	})
	if hasBucket && pushing.credential() == (Credential{}) {
		names = slices.Concat(names, awsKey.names(), roleVariables, []string{stsRegion})
	}
	return names
}
