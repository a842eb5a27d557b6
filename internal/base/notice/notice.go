// Package notice tells what a user has typed from what an agent's host has added in their name.
package notice

import (
	"regexp"
	"slices"
	"strings"
)

// tags are those in which coding agents' hosts put their own text into the user's turn.
var tags = strings.Fields(`
	system-reminder task-notification teammate-message local-command-caveat local-command-stdout local-command-stderr
	bash-input bash-stdout bash-stderr command-message user-prompt-submit-hook ide_opened_file ide_selection ide_diagnostics
	system_instruction system-instruction
	environment_context user_instructions turn_aborted skill user_shell_command user_action subagent_notification hook_prompt
	recommended_plugins codex_internal_context goal_context
	session_context hook_context loaded_context state_snapshot
	system_notification system_reminder current_datetime reminder skill-context
	user_info timestamp attached_files open_and_recently_viewed_files git_status
	agent_transcripts cursor_commands external_links image_files`)

var (
	openingTag = regexp.MustCompile(`^<([a-z_-]+)( [^<>]*)?>`)
	closingTag = regexp.MustCompile(`^</([a-z_-]+)>$`)
	untagged   = regexp.MustCompile(`(?s)^(\[Request interrupted by user[^\]]*\]|# AGENTS\.md instructions.*?(</INSTRUCTIONS>|$))`)
	// typed matches the tags around what the user did type.
	typed = regexp.MustCompile(`(?s)^<(user_query|command-name|command-args)>(.*?)</(user_query|command-name|command-args)>`)
)

// maxNotices bounds how often one turn is searched.
const maxNotices = 100

// Split parts the user's turn into what the host has put before and after the user's words, and those words.
func Split(turn string) (notices, words string) {
	if !strings.ContainsAny(turn, "<[#") {
		return "", turn
	}
	var found, said []string
	rest := strings.TrimSpace(turn)
	for range maxNotices {
		if notice := leading(rest); notice != "" {
			found, rest = append(found, notice), rest[len(notice):]
		} else if inner := typed.FindStringSubmatch(rest); inner != nil {
			said, rest = append(said, strings.TrimSpace(inner[2])), rest[len(inner[0]):]
		} else if notice := trailing(rest); notice != "" {
			found, rest = append(found, notice), rest[:len(rest)-len(notice)]
		} else {
			break
		}
		rest = strings.TrimSpace(rest)
	}
	if found == nil && said == nil {
		return "", turn
	}
	said = slices.DeleteFunc(append(said, rest), func(part string) bool { return part == "" })
	return strings.Join(found, "\n"), strings.Join(said, " ")
}

func leading(turn string) string {
	tag := nameIn(openingTag, turn)
	if !slices.Contains(tags, tag) {
		return untagged.FindString(turn)
	}
	closing := "</" + tag + ">"
	before, after, closed := strings.Cut(turn, closing)
	switch {
	case !closed:
		return ""
	case tag == "task-notification" && !strings.Contains(after, "<"+tag+">"):
		return turn // advice on reading the task's output follows it
	}
	return before + closing
}

func trailing(turn string) string {
	tag := nameIn(closingTag, turn[max(0, strings.LastIndex(turn, "</")):])
	start := strings.LastIndex(turn, "\n<"+tag+">")
	if start < 0 || !slices.Contains(tags, tag) {
		return ""
	}
	return turn[start+1:]
}

func nameIn(tag *regexp.Regexp, text string) string {
	if found := tag.FindStringSubmatch(text); found != nil {
		return found[1]
	}
	return ""
}
