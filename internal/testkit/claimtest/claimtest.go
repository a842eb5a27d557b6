// Package claimtest writes claims and their evidence briefly, for tests.
package claimtest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/yamlv"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/claim"
)

// Namespace is where a [Store] keeps everything.
const Namespace = statecore.DefaultNamespace

// A Store is a real one, whose methods panic on an error.
type Store struct {
	*statecore.Store
	T testing.TB
}

func New(t testing.TB) Store { return Store{testkit.Store(t, t.TempDir()), t} }

// JSON converts fields that are written in YAML's flow style, without their braces.
func JSON(fields string) []byte {
	return jsonv.Encode(testkit.Must(yamlv.Decode([]byte("{" + fields + "}"))))
}

func Request(fields string) (r claim.Request) {
	testkit.OK(claim.Decode(JSON(fields), &r))
	return r
}

// Premises gives each role the same origin.
func Premises(origin string, roles ...string) string {
	var each []string
	for _, role := range roles {
		each = append(each, fmt.Sprintf("{role: %s, %s}", role, origin))
	}
	return strings.Join(each, ", ")
}

// Put writes an object of type t, and returns its commit.
func (s Store) Put(id, body string) string {
	put := testkit.Event(fmt.Sprintf("op: put, type: t, id: %s, body: %s", id, body))
	return testkit.Must(s.Gate(s.T.Context(), Namespace, put)).Object.Commit
}

func (s Store) Write(write func(*statecore.Tx) error) error { return s.Update(s.T.Context(), write) }

func (s Store) Register(fields string) *claim.Pack {
	pack := testkit.Must(claim.ParsePack(JSON(fields)))
	testkit.OK(s.Write(func(tx *statecore.Tx) error { return tx.Claims().RegisterPack(pack) }))
	return pack
}

func (s Store) Try(r claim.Request) (claim.Record, error) {
	return s.Claim(s.T.Context(), Namespace, r)
}

func (s Store) Submit(format string, args ...any) claim.Record {
	return testkit.Must(s.Try(Request(fmt.Sprintf(format, args...))))
}

func (s Store) Export(id string) (*claim.Export, error) {
	return statecore.Read(s.T.Context(), s.Store, func(v statecore.View) (*claim.Export, error) { return v.ExportProof(Namespace, id) })
}
