package effect

import (
	"regexp"
	"strings"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/statecore/event"
)

// notices matches what a host adds to the user's side of a conversation, before or after their words.
var notices = regexp.MustCompile(`(?s)^\s*(<[a-z]+[_-][a-z_-]+>.*</[a-z_-]+>|\[Request interrupted[^\]]*\]|` +
	`# AGENTS\.md instructions.*)\s*|<system-reminder>.*?</system-reminder>`)

// typed matches the tags in which some hosts put what the user has typed.
var typed = regexp.MustCompile(`(?s)<(?:user_query|command-args)>(.*?)</(?:user_query|command-args)>`)

// UserWords returns what the user has typed in a message, without the host's own notices.
func UserWords(e *event.Event) string {
	if e.Op != event.Message || e.Role != "user" {
		return ""
	}
	text := strings.TrimSpace(e.Text)
	if found := typed.FindStringSubmatch(text); found != nil && text[0] == '<' && !strings.HasPrefix(text, "<task-notification>") {
		return strings.TrimSpace(found[1])
	}
	return strings.TrimSpace(notices.ReplaceAllString(text, ""))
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
