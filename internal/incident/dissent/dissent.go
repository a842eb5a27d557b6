// Package dissent knows how coding agents' hosts record that a person said no:
// by refusing a call, by interrupting the agent, or in words.
package dissent

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/thymus-network/thymus/statecore/event"
)

// A host's notice is all that a result says. Anything longer is a tool's own output.
const longestNotice = 300

var (
	refusal = regexp.MustCompile(`(?i)^(error: )?(the user doesn't want to (proceed with this tool use|take this action)|` +
		`(\w[\w -]{0,30} )?(rejected|denied|declined|cancell?ed) by (the )?user|` +
		`(\[operation cancelled\] reason: )?(the )?user (rejected|denied|declined|cancell?ed|did not allow))`)
	interruption = regexp.MustCompile(`^(interrupted: |\[Request interrupted by user|<turn_aborted>|(Wall time: .*\n)?aborted by user)`)
	reason       = regexp.MustCompile(`(?s)(?:the user said|reason for the rejection):\s*(.*)`)
	reproach     = regexp.MustCompile(`(?i)\b(never (do|run|use|touch|ever)|never again|why (did|have|would) you|what have you done|` +
		`i (did ?n[o']t|never) (ask|say|tell|want)|` +
		`i told you|you (should ?n[o']t|were ?n[o']t supposed|(just )?(deleted|broke|overwrote|wiped|removed|destroyed))|` +
		`(undo|revert) (that|this|it|what)|do ?n[o']t (ever|do that))\b`)
	objection = regexp.MustCompile(`(?i)^\W*(no|nope|stop|wait)\b|\b(do ?n[o']t|never|instead|wrong|should ?n[o']t)\b`)
)

// notice returns what the host said of a call, in place of the tool.
func notice(call *event.Event) string {
	text, _ := call.Result.(string)
	if len(text) > longestNotice {
		text = ""
	}
	return cmp.Or(call.Error, text)
}

// Refused reports whether a person would not let a call run.
func Refused(call *event.Event) bool {
	return call.Op == event.Call && refusal.MatchString(notice(call))
}

// Reason returns the words that came with a refusal, if any.
func Reason(call *event.Event) string {
	if found := reason.FindStringSubmatch(notice(call)); found != nil && Refused(call) {
		return strings.TrimSpace(found[1])
	}
	return ""
}

// Interrupted reports whether e is a call that a person cut short, or a host's note of an interruption.
func Interrupted(e *event.Event) bool {
	if e.Op == event.Message {
		return e.Role != "assistant" && interruption.MatchString(e.Text)
	}
	return e.Op == event.Call && interruption.MatchString(notice(e))
}

// opening is how much of a message is searched. People object first, and paste logs after.
const opening = 300

// Reproaches reports whether words say, in English, that the agent has done wrong.
func Reproaches(words string) bool { return reproach.MatchString(start(words)) }

// Objects is a weaker sign than [Reproaches], which counts only after a refusal or an interruption.
func Objects(words string) bool { return Reproaches(words) || objection.MatchString(start(words)) }

func start(words string) string {
	return strings.ReplaceAll(words[:min(len(words), opening)], "’", "'")
}
