package effect

import (
	"regexp"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/base/notice"
	"github.com/thymus-network/thymus/statecore/event"
)

// UserWords returns what the user has typed in a message, without the host's own notices.
func UserWords(e *event.Event) string {
	if e.Op != event.Message || e.Role != "user" {
		return ""
	}
	_, words := notice.Split(e.Text)
	return strings.TrimSpace(words)
}

var (
	failedState = regexp.MustCompile(`(?i)^(error|fail|declin|reject|denied)`)
	failedText  = regexp.MustCompile(`(?i)^(error|failed|failure|declined|rejected|denied)([: ]|$)`)
)

// Failure returns the start of what a call has failed with, be that an error or a result that reports one. It is "" otherwise.
func Failure(call *event.Event) string {
	const longest = 500
	text := call.Error
	if text == "" && reportsFailure(call.Result) {
		text = "failed: " + textOf(call.Result)
	}
	return strings.ToValidUTF8(text[:min(len(text), longest)], "")
}

func reportsFailure(result any) bool {
	if text, isText := result.(string); isText {
		return failedText.MatchString(text)
	}
	fields, _ := result.(map[string]any)
	for key, value := range fields {
		text, _ := value.(string)
		var failed bool
		switch strings.ToLower(strings.ReplaceAll(key, "_", "")) {
		case "iserror":
			failed = value == true
		case "ok", "success":
			failed = value == false
		case "exitcode", "returncode", "error":
			failed = !jsonv.Blank(value) && value != false && jsonv.Name(value) != "0"
		case "status", "state":
			failed = failedState.MatchString(text)
		}
		if failed {
			return true
		}
	}
	return false
}

// printed returns a call's result as text.
func printed(call *event.Event) string {
	for _, key := range []string{"stdout", "output", "content"} {
		if part, found := jsonv.Get(call.Result, key); found {
			return textOf(part)
		}
	}
	return textOf(call.Result)
}
