package hookclient

import (
	"reflect"
	"strings"
	"testing"
	"time"
)

// A node may die at any byte, and an empty answer means that no rule objects.
func TestNoPartOfAnAnswerPassesForOne(t *testing.T) {
	whole := Answer{Stdout: []byte("{}\n"), Stderr: []byte("no\n"), Code: 2}
	data := whole.Encode()
	for n := range len(data) {
		if _, ok := parseAnswer(data[:n]); ok {
			t.Errorf("%q passes", data[:n])
		}
	}
	if got, ok := parseAnswer(data); !ok || !reflect.DeepEqual(got, whole) {
		t.Errorf("got %v", got)
	}
}

func TestACallArrivesAsItWasSent(t *testing.T) {
	sent := Call{Host: "codex", Namespace: "a", Patience: time.Second, Surroundings: Here(), Payload: []byte("\xff\xfe{\x00}\x00")}
	data := sent.encode()
	if got, ok := ParseCall(data); !ok || !reflect.DeepEqual(got, sent) {
		t.Errorf("got %v", got)
	}
	for n := range len(data) - len(sent.Payload) {
		if _, ok := ParseCall(data[:n]); ok {
			t.Errorf("%q passes", data[:n])
		}
	}
}

func TestOnlyUsualArgumentsAreRelayed(t *testing.T) {
	t.Setenv("THYMUS_DATA", "")
	for line, want := range map[string]bool{
		"codex --data d": true, "codex --json --data d --fail closed --config c --ns a --timeout 1m0s": true,
		"": false, "codex": false, "install --data d": false, "codex install --data d": false, "codex --data d --help": false,
		"codex --data d --node u": false, "codex --data d --fail shut": false, "codex --data d --timeout 1d": false,
	} {
		if _, _, usual := parseArguments(strings.Fields(line)); usual != want {
			t.Errorf("%q: %v", line, usual)
		}
	}
}
