package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/cmd/thymus/internal/junit"
	"github.com/thymus-network/thymus/internal/base/term"
	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/internal/base/userfile"
)

// A retestSuite is the capsules of one retest: one alone, or a directory's.
type retestSuite struct {
	junit         string
	allowUntested bool

	capsules  []string
	directory bool
}

// maxJUnit is the largest earlier report that is recognised as one.
const maxJUnit = 64 << 20

func (s *retestSuite) find(arg string) error {
	if earlier, _ := textfile.Read(s.junit, maxJUnit); userfile.HasContent(s.junit) && !bytes.Contains(earlier, []byte("<testsuites")) {
		return fmt.Errorf("%s exists and is no JUnit report, so it was left alone; remove it, or choose another --junit", s.junit)
	}
	info, _ := os.Stat(arg)
	s.directory = info != nil && info.IsDir()
	if !s.directory {
		s.capsules = []string{arg}
		return nil
	}
	err := fs.WalkDir(os.DirFS(arg), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.EqualFold(filepath.Ext(path), ".capsule") {
			s.capsules = append(s.capsules, filepath.Join(arg, path))
		}
		return err
	})
	// A mistyped path must not pass for a clean run.
	if err == nil && len(s.capsules) == 0 {
		return fmt.Errorf("there is no .capsule file under %s", arg)
	}
	return err
}

func (a *app) runSuite(s *retestSuite, retest retester) error {
	var results []retestedFile
	var cases []junit.Case
	rows, counts := [][]any{{"CAPSULE", "VERDICT", "TITLE", ""}}, map[junit.Result]int{}
	for _, arg := range s.capsules {
		started := time.Now()
		r, err := retest(arg)
		if err != nil {
			return err
		}
		c := junit.Case{Name: arg, Report: r.Report, Took: time.Since(started), Optional: s.allowUntested && r.Verdict == capsule.Untested}
		results, cases = append(results, retestedFile{arg, r}), append(cases, c)
		rows = append(rows, []any{arg, r.Verdict, term.Clip(r.Title, 50), term.Clip(r.Reason(), 120)})
		counts[c.Result()]++
	}
	if s.directory {
		a.print(results, func() {
			a.out.Table("", rows)
			a.out.Line("\n%d passed, %d failed, %d skipped", counts[junit.Passed], counts[junit.Failed], counts[junit.Skipped])
		})
	} else {
		a.print(results[0].Retested, func() { a.printReport(results[0].Retested) })
	}
	if s.junit != "" {
		if err := junit.WriteFile(s.junit, cases); err != nil {
			return err
		}
	}
	return findingUnless(counts[junit.Failed] == 0)
}
