package ledgercmd

import (
	"testing"

	"github.com/thymus-network/thymus/internal/testkit"
)

func TestUnitsOfRetention(t *testing.T) {
	for text, want := range map[string]string{
		"forever": "forever", "1s": "1s", "6min": "6min", "1h30m": "90min", "12h": "12h", "90d": "90d", "2w": "14d", "6mo": "186d",
		"7y": "2562d",
	} {
		testkit.Equal(t, text, spellKeep(testkit.Must(parseKeep(text))), want)
	}
	for text, want := range map[string]string{
		"6m": "6mo or 6min", "6M": "6mo or 6min", "1.5m": "months or minutes",
		"6": "such as", "0d": "such as", "6ms": "such as", "-1h": "such as", "1.5y": "such as", "9999999999999y": "such as",
	} {
		_, err := parseKeep(text)
		testkit.WantError(t, err, want)
	}
}
