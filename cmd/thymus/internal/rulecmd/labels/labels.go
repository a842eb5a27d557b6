// Package labels reads the outcomes of runs from a spreadsheet, JSON Lines, or Langfuse's exported scores.
package labels

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/statecore"
	"github.com/thymus-network/thymus/statecore/event"
)

// maxFile is in bytes, once it is unzipped.
const maxFile = 256 << 20

// Options say what the files do not.
type Options struct {
	// RunColumn and OutcomeColumn are found by their usual names if they are empty.
	RunColumn, OutcomeColumn string
	// Score picks one of Langfuse's by its name.
	Score string
	// OKFrom is the least number that is ok. Without it, numbers must be 0 or 1.
	OKFrom *float64
}

// The usual names of the columns, the likeliest first.
var (
	sessionKeys = []string{"sessionid", "tracesessionid"}
	runKeys     = slices.Concat([]string{"run", "runid", "runname", "conversation", "conversationid", "threadid", "session"},
		sessionKeys, []string{"traceid", "id"})
	outcomeKeys = []string{"outcome", "label", "result", "verdict", "success", "passed", "rating", "score", "reward", "value"}
)

var words = map[event.Outcome][]string{
	event.OK: {
		"ok", "pass", "passed", "success", "succeeded", "successful", "good", "correct", "positive",
		"true", "yes", "y", "up", "thumbsup", "👍",
	},
	event.Failed:  {"failed", "fail", "failure", "error", "bad", "incorrect", "negative", "false", "no", "n", "down", "thumbsdown", "👎"},
	event.Unknown: {"unknown"},
}

// A Sheet gathers the labels of some files.
type Sheet struct {
	Options
	// Unrated counts the records that have no outcome, or no run.
	Unrated int

	ratings []rating
	scores  map[string]bool // the names of those in Langfuse's files
}

// A rating is of a run or, in Langfuse, of one of its traces or observations.
type rating struct {
	run, part string
	at        time.Time
	outcome   event.Outcome
}

// Read adds a file, which may be gzipped.
func (s *Sheet) Read(r io.Reader) error {
	r, err := textfile.Unzipped(r)
	if err != nil {
		return err
	}
	text, err := textfile.Take(r, maxFile)
	if err != nil {
		return err
	}
	if len(text) > maxFile {
		return fmt.Errorf("it is larger than the limit of %d MiB; split it", maxFile>>20)
	}
	records, err := parse(text)
	if err != nil {
		return err
	}
	if len(records) == 0 {
		return errors.New("it has no records; a table needs a header, such as run,outcome, and rows below that")
	}
	keys := map[string]bool{}
	for _, r := range records {
		for key := range r.fields {
			keys[key] = true
		}
	}
	isScore := keys["name"] && (keys["value"] || keys["stringvalue"]) && (keys["traceid"] || keys["sessionid"])
	if isScore && s.OutcomeColumn == "" {
		return s.addScores(records, keys)
	}
	if s.Score != "" {
		return errors.New("--score is for Langfuse's scores, which have a name, a value, and a traceId or sessionId")
	}
	return s.addRows(records, keys)
}

func column(keys map[string]bool, given string, usual []string, what string) (string, error) {
	if given != "" {
		usual = []string{plainKey(given)}
	}
	if i := slices.IndexFunc(usual, func(key string) bool { return keys[key] }); i >= 0 {
		return usual[i], nil
	}
	return "", fmt.Errorf("it has no column %q; name one with --%s-column, from: %.300s",
		cmp.Or(given, what), what, strings.Join(slices.Sorted(maps.Keys(keys)), ", "))
}

func (s *Sheet) addRows(records []record, keys map[string]bool) error {
	runKey, err := column(keys, s.RunColumn, runKeys, "run")
	if err != nil {
		return err
	}
	likely := slices.DeleteFunc(slices.Clone(outcomeKeys), func(key string) bool { return !keys[key] })
	if s.OutcomeColumn == "" && len(likely) > 1 && !keys["outcome"] {
		return fmt.Errorf("several columns could be the outcome; pick one with --outcome-column, from: %s", strings.Join(likely, ", "))
	}
	outcomeKey, err := column(keys, s.OutcomeColumn, outcomeKeys, "outcome")
	if err != nil {
		return err
	}
	for _, r := range records {
		if err := s.add(rating{run: r.fields[runKey]}, r.fields[outcomeKey]); err != nil {
			return fmt.Errorf("%s: %w", r.where, err)
		}
	}
	return nil
}

func (s *Sheet) addScores(records []record, keys map[string]bool) error {
	// An imported run has its session's name, or else its trace's.
	namedBy := slices.Concat(sessionKeys, []string{"traceid"})
	if s.RunColumn != "" {
		key, err := column(keys, s.RunColumn, nil, "run")
		if err != nil {
			return err
		}
		namedBy = []string{key}
	}
	if s.scores == nil {
		s.scores = map[string]bool{}
	}
	for _, r := range records {
		s.scores[r.fields["name"]] = true
	}
	if s.Score == "" && len(s.scores) > 1 {
		return fmt.Errorf("there are several scores; pick one with --score, from: %s", s.scoreNames())
	}
	for _, r := range records {
		if s.Score != "" && r.fields["name"] != s.Score {
			continue
		}
		// A category's number is only its place in a list.
		value := r.first("stringvalue", "value")
		at, err := timeOf(r.first("timestamp", "createdat"))
		if err != nil {
			return fmt.Errorf("%s: %w", r.where, err)
		}
		rated := rating{run: r.first(namedBy...), part: r.fields["traceid"] + "/" + r.fields["observationid"], at: at}
		if err := s.add(rated, value); err != nil {
			return fmt.Errorf("%s: %w", r.where, err)
		}
	}
	return nil
}

// timeOf returns the zero time for no text, which leaves the file's order to decide.
func timeOf(text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	for _, zone := range []string{"", "Z07", "Z07:00"} {
		if t, err := time.Parse(time.DateTime+zone, strings.Replace(text, "T", " ", 1)); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%.40q does not show which score is the latest; write times as 2026-03-02T10:00:00Z", text)
}

func (s *Sheet) scoreNames() string {
	return fmt.Sprintf("%.300s", strings.Join(slices.Sorted(maps.Keys(s.scores)), ", "))
}

func (s *Sheet) add(r rating, value string) (err error) {
	if r.run == "" || slices.Contains([]string{"", "null", "n/a", "na", "nan"}, strings.ToLower(value)) {
		s.Unrated++
		return nil
	}
	// Other columns may be in any encoding, as they are not read.
	if !utf8.ValidString(r.run + value) {
		return errors.New("its run or its outcome is not in UTF-8; save the sheet as CSV UTF-8")
	}
	r.outcome, err = s.outcomeOf(value)
	s.ratings = append(s.ratings, r)
	return err
}

func (s *Sheet) outcomeOf(value string) (event.Outcome, error) {
	for outcome, spellings := range words {
		if slices.Contains(spellings, plainKey(value)) {
			return outcome, nil
		}
	}
	n, err := strconv.ParseFloat(strings.Replace(value, ",", ".", 1), 64)
	switch {
	case err != nil || math.IsInf(n, 0):
		return "", fmt.Errorf("%.40q is no outcome; use ok, failed or unknown, true or false, or a number", value)
	case s.OKFrom == nil && n != 0 && n != 1:
		return "", fmt.Errorf("%.40q is neither 0 nor 1; say with --ok-from which is the least number that is ok", value)
	case s.OKFrom == nil && n == 1, s.OKFrom != nil && n >= *s.OKFrom:
		return event.OK, nil
	}
	return event.Failed, nil
}

// Labels returns one for each run. The latest rating of each of its parts counts, and it has failed if any has.
func (s *Sheet) Labels() ([]statecore.Label, error) {
	if s.Score != "" && !s.scores[s.Score] {
		return nil, fmt.Errorf("no score is named %.80q; pick from: %s", s.Score, s.scoreNames())
	}
	slices.SortStableFunc(s.ratings, func(a, b rating) int { return a.at.Compare(b.at) })
	latest := map[[2]string]event.Outcome{}
	for _, r := range s.ratings {
		latest[[2]string{r.run, r.part}] = r.outcome
	}
	outcomes := map[string]event.Outcome{}
	for key, outcome := range latest {
		if run := key[0]; outcomes[run] == "" || outcomes[run] == event.Unknown || outcome == event.Failed {
			outcomes[run] = outcome
		}
	}
	var labels []statecore.Label
	for _, run := range slices.Sorted(maps.Keys(outcomes)) {
		labels = append(labels, statecore.Label{Run: run, Outcome: outcomes[run]})
	}
	return labels, nil
}
