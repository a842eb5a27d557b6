package junit

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"testing"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/testkit"
)

func TestPeersTextStaysText(t *testing.T) {
	report := func(verdict capsule.Verdict) *capsule.Report {
		return &capsule.Report{Verdict: verdict, Stages: []capsule.Stage{{Name: "verify", Detail: "\"/><testcase/>\x1b[2J\n::error::\x00"}}}
	}
	path := filepath.Join(t.TempDir(), "retest.xml")
	testkit.OK(WriteFile(path, []Case{
		{
			Name:   "a",
			Report: report(capsule.Passed),
		},
		{Name: "b", Report: report(capsule.Invalid)},
		{Name: "c", Report: report(capsule.Untested), Optional: true},
	}))
	var read struct {
		Suite suite `xml:"testsuite"`
	}
	testkit.OK(xml.Unmarshal(testkit.Must(os.ReadFile(path)), &read))
	s := read.Suite
	testkit.Equal(t, "cases, tests, failures, skipped", []int{len(s.Cases), s.Tests, s.Failures, s.Skipped}, []int{3, 3, 1, 1})
	testkit.Equal(t, "the message", s.Cases[1].Failure.Message, `invalid: "/><testcase/>\x1b[2J\n::error::\x00`)
}
