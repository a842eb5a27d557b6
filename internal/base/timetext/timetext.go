// Package timetext reads times and durations in the spellings that agents,
// logs and people use.
package timetext

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// layouts holds the unambiguous spellings. Parsing accepts a fraction after
// the seconds in all of them.
var layouts = []string{
	time.RFC3339,
	"2006-01-02T15:04:05",
	"2006-01-02",
	"2006-01-02 15:04:05Z07:00",
	"2006-01-02 15:04:05",
	"2006-01-02T15:04:05Z0700",
	"2006-01-02 15:04:05Z0700",
	"2006-01-02 15:04:05Z07",
	"2006-01-02 15:04:05 Z07:00",
	"2006-01-02 15:04:05 Z0700",
	"2006-01-02 15:04:05 UTC",
	"2006-01-02 15:04:05 Z0700 MST",
	"2006-01-02T15:04Z07:00",
	"2006-01-02T15:04",
	"2006-01-02 15:04",
	"2006/01/02 15:04:05",
	"2006/01/02",
	"20060102T150405Z0700",
	"Mon, 02 Jan 2006 15:04:05 GMT",
	time.RFC1123Z,
	"2 Jan 2006 15:04:05",
	"2 Jan 2006",
	"2 January 2006",
	"Jan 2, 2006",
	"January 2, 2006",
}

// Parse reads s, as UTC unless it names an offset, and returns the layout that
// it is written in. Spellings such as 01/02/2024 are refused, not guessed at.
func Parse(s string) (t time.Time, layout string, err error) {
	if text := strings.ToUpper(strings.TrimSpace(s)); len(text) >= 8 && len(text) <= 64 {
		for _, layout := range layouts {
			t, err := time.ParseInLocation(layout, text, time.UTC)
			if year := t.UTC().Year(); err == nil && 1 <= year && year <= 9999 { // as RFC 3339 can write
				return t.UTC(), layout, nil
			}
		}
	}
	return time.Time{}, "", fmt.Errorf("%.40q is not a time; write it like 2026-03-02T09:00:00Z", s)
}

// Unix reads a count of seconds, milliseconds, microseconds or nanoseconds
// since 1970. The unit is the largest that gives a time before the year 5000.
func Unix(number string) (time.Time, error) {
	const secondsBefore5000 = 95e9
	f, err := strconv.ParseFloat(number, 64)
	if err != nil || !(0 <= f && f < math.MaxInt64) {
		return time.Time{}, fmt.Errorf("%.40s is not a Unix time", number)
	}
	perSecond := int64(1)
	for f/float64(perSecond) >= secondsBefore5000 {
		perSecond *= 1000
	}
	if n, err := strconv.ParseInt(number, 10, 64); err == nil {
		return time.Unix(n/perSecond, n%perSecond*(1e9/perSecond)).UTC(), nil
	}
	return time.UnixMicro(int64(math.Round(f / float64(perSecond) * 1e6))).UTC(), nil
}

var leadingDays = regexp.MustCompile(`^(\d{1,5})d(.*)$`)

// Duration is time.ParseDuration with days: 7d, 1d12h.
func Duration(s string) (time.Duration, error) {
	text := s
	if m := leadingDays.FindStringSubmatch(s); m != nil {
		days, _ := strconv.Atoi(m[1])
		text = strconv.Itoa(days*24) + "h" + m[2]
	}
	d, err := time.ParseDuration(text)
	if err != nil {
		return 0, fmt.Errorf("%.40q is not a duration; write it like 90s, 15m, 24h or 7d", s)
	}
	return d, nil
}
