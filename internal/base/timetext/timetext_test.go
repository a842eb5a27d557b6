package timetext_test

import (
	"testing"
	"time"

	"github.com/thymus-network/thymus/internal/base/timetext"
)

var nine = time.Date(2026, time.March, 2, 9, 0, 0, 0, time.UTC)

func TestSpellingsOfOneTime(t *testing.T) {
	for _, text := range []string{
		"2026-03-02T09:00:00Z", "2026-03-02t09:00:00.000z", " 2026-03-02 09:00 ", "2026-03-02T10:00:00+01:00", "2026-03-02T04:00:00-0500",
		"2026-03-02 09:00:00+00", "2026-03-02 09:00:00 UTC", "2026/03/02 09:00:00", "20260302T090000Z", "Mon, 02 Mar 2026 09:00:00 GMT",
		"2 mar 2026 09:00:00",
	} {
		if got, _, err := timetext.Parse(text); !got.Equal(nine) {
			t.Errorf("%q gave %v, error %v", text, got, err)
		}
	}
	for _, text := range []string{"1772442000", "1772442000.0", "1772442000000", "1772442000000000", "1772442000000000000", "1.772442e9"} {
		if got, err := timetext.Unix(text); !got.Equal(nine) {
			t.Errorf("%s gave %v, error %v", text, got, err)
		}
	}
}

func TestAmbiguousTimesAreRefused(t *testing.T) {
	for _, text := range []string{"", "02/03/2026", "2026-03-02 09:00:00 EST", "2026-13-01", "9999-12-31T23:00:00-05:00"} {
		if got, _, err := timetext.Parse(text); err == nil {
			t.Errorf("%q gave %v", text, got)
		}
	}
}

func TestDurationsWithDays(t *testing.T) {
	cases := map[string]time.Duration{"90s": 90 * time.Second, "7d": 168 * time.Hour, "1d12h": 36 * time.Hour, "d": 0, "7": 0}
	for text, want := range cases {
		if got, err := timetext.Duration(text); got != want || (err == nil) != (want != 0) {
			t.Errorf("%q gave %v, error %v", text, got, err)
		}
	}
}
