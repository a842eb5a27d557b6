package fleet

import (
	"testing"

	"github.com/thymus-network/thymus/internal/testkit/pgtest"
)

func TestAllOnPostgreSQL(t *testing.T) { pgtest.RunAgain(t) }
