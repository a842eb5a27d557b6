// Package junit writes retest reports in the XML that CI systems show as test results.
package junit

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/disk"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/base/userfile"
)

// A Case is the retest of one capsule.
type Case struct {
	Name   string
	Report *capsule.Report
	Took   time.Duration
	// Optional makes it count as skipped if it did not pass.
	Optional bool
}

// A Result is how a case counts.
type Result int

// The results.
const (
	Passed Result = iota
	Failed
	Skipped
)

// Result says how the case counts.
func (c Case) Result() Result {
	switch {
	case c.Report.Verdict == capsule.Passed:
		return Passed
	case c.Optional:
		return Skipped
	}
	return Failed
}

type suite struct {
	Name     string     `xml:"name,attr"`
	Tests    int        `xml:"tests,attr"`
	Failures int        `xml:"failures,attr"`
	Errors   int        `xml:"errors,attr"`
	Skipped  int        `xml:"skipped,attr"`
	Time     string     `xml:"time,attr"`
	Cases    []testCase `xml:"testcase"`
}

type testCase struct {
	Name    string   `xml:"name,attr"`
	Class   string   `xml:"classname,attr"`
	Time    string   `xml:"time,attr"`
	Failure *problem `xml:"failure"`
	Skipped *problem `xml:"skipped"`
	Out     string   `xml:"system-out"`
}

type problem struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// WriteFile writes the cases as one suite, and makes the file's directory if need be.
func WriteFile(path string, cases []Case) error {
	s := suite{Name: "thymus retest", Tests: len(cases)}
	var took time.Duration
	for _, c := range cases {
		t := testCase{Name: term.Safe(c.Name), Class: "thymus.retest", Time: seconds(c.Took), Out: account(c.Report)}
		why := term.Safe(fmt.Sprint(c.Report.Verdict, ": ", c.Report.Reason()))
		switch c.Result() {
		case Failed:
			t.Failure = &problem{why, string(c.Report.Verdict), t.Out}
			s.Failures++
		case Skipped:
			t.Skipped = &problem{Message: why}
			s.Skipped++
		}
		s.Cases, took = append(s.Cases, t), took+c.Took
	}
	s.Time = seconds(took)
	text, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   suite    `xml:"testsuite"`
	}{Suite: s}, "", "  ")
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o755)
	}
	if err != nil {
		return err
	}
	return userfile.Write(path, disk.Shared, disk.Bytes(fmt.Appendf(nil, "%s%s\n", xml.Header, text)))
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.3f", d.Seconds()) }

// account lists the stages, and the hits that count against the capsule. CI
// systems print it, so a peer's text is made safe as for a terminal.
func account(r *capsule.Report) string {
	var text strings.Builder
	out := term.Printer{W: &text}
	out.Line("%s %s", r.CID, r.Title)
	for _, stage := range r.Stages {
		out.Line("%s: %s", stage.Name, stage.Detail)
	}
	if r.Tolerance != nil {
		for _, h := range r.Tolerance.Hits {
			if h.Against {
				out.Line("hit %s:%d (%s), %s: %s", h.Run, h.Index, h.Outcome, h.Subject, h.Note)
			}
		}
	}
	return text.String()
}
