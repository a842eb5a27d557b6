package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/thymus-network/thymus/internal/testkit/pgtest"
)

// TestPostgreSQL gives each script two empty places, at $DB and $OTHER_DB.
func TestPostgreSQL(t *testing.T) {
	t.Parallel()
	url := pgtest.Start(t).URL("postgres") + "&password=hunter2"
	params := scriptParams(nil, func(env *testscript.Env) {
		env.Setenv("DB", pgtest.Schema(url, env.WorkDir))
		env.Setenv("OTHER_DB", pgtest.Schema(url, env.WorkDir+" other"))
	})
	params.Dir = "testdata/postgres"
	testscript.Run(t, params)
}
