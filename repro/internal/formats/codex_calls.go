package formats

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// codexCalls tells one session's calls from the three places where Codex may record
// each: the model's request, the output that it is sent, and an item when the call has run.
type codexCalls struct {
	*transcript
	// itemised is set if every command that ends has an item. Older releases write none.
	itemised bool

	asked    map[string]bool   // by id: true while a call awaits its result
	commands map[string]string // the ids of running commands, by Codex's number for them
	polls    map[string]string // by a write_stdin's id, that number
	scripts  []*runningScript
	// late are the scripts' commands that had not ended when their scripts did.
	late []*site
}

type runningScript struct {
	*script
	id   string // of the call whose output tells of it next
	cell string // Codex's name for it, once it has taken long
}

// maxUnderWay bounds the scripts and commands that are searched for each item.
const maxUnderWay = 32

func newCodexCalls(t *transcript) *codexCalls {
	return &codexCalls{transcript: t, asked: map[string]bool{}, commands: map[string]string{}, polls: map[string]string{}}
}

func (c *codexCalls) request(id, tool string, args any) error {
	source, isText := args.(string)
	if tool == "exec" && isText {
		c.scripts = append(c.scripts, &runningScript{script: parseScript(source, c.cwd), id: id})
		if len(c.scripts) > maxUnderWay {
			c.unread += len(c.scripts[0].unrecorded())
			c.scripts = c.scripts[1:]
		}
		return nil
	}
	cell := objectOf(args).text("cell_id")
	if i := slices.IndexFunc(c.scripts, func(s *runningScript) bool { return s.cell == cell }); tool == "wait" && cell != "" && i >= 0 {
		c.scripts[i].id = id
		return nil
	}
	if tool == codexStdin {
		c.polls[id] = objectOf(args).text("session_id")
	}
	made := codexCall(tool, args, c.cwd)
	made.id = id
	return c.start(made)
}

func (c *codexCalls) start(made call) error {
	c.asked[made.id] = true
	return c.call(made)
}

// end gives a call its result, unless it has one.
func (c *codexCalls) end(id string, o outcome) error {
	if waits, known := c.asked[id]; known && !waits && id != "" {
		return nil
	}
	c.asked[id] = false
	return c.result(id, o)
}

func (c *codexCalls) output(id string, told any) error {
	if i := slices.IndexFunc(c.scripts, func(s *runningScript) bool { return s.id == id }); i >= 0 {
		return c.scriptOutput(i, told)
	}
	out := readOutput(content(told))
	command := c.commands[c.polls[id]]
	switch {
	case command != "" && out.exit != "":
		// It is the command that has ended, and not the look at it.
		if err := c.end(command, out.outcome); err != nil {
			return err
		}
		return c.end(id, outcome{text: out.printed})
	case out.session != "" && c.polls[id] == "" && c.asked[id]:
		c.commands[out.session] = id
		return c.tell("tool", out.printed)
	}
	return c.end(id, out.outcome)
}

func (c *codexCalls) item(it item) error {
	if _, known := c.asked[it.id]; known && it.id != "" {
		return c.end(it.id, it.outcome)
	}
	if i := slices.IndexFunc(c.late, func(s *site) bool { return s.exact && it.madeAt(s) }); i >= 0 {
		id := c.late[i].id
		c.late = slices.Delete(c.late, i, i+1)
		return c.end(id, it.outcome)
	}
	if !c.claim(&it) {
		if i := slices.IndexFunc(c.late, func(s *site) bool { return !s.exact }); i >= 0 {
			c.late = slices.Delete(c.late, i, i+1)
			c.unread--
		}
	}
	if err := c.start(it.call); err != nil {
		return err
	}
	return c.end(it.id, it.outcome)
}

// claim finds an item's site. What is written there is what a hook was given.
func (c *codexCalls) claim(it *item) bool {
	for _, s := range slices.Backward(c.scripts) {
		at := s.claim(it.madeAt, it.tool)
		if at == nil {
			continue
		}
		if at.exact && at.tool == codexPatch {
			it.args = at.args
		} else if isMCP(at.tool) {
			it.tool = at.tool
		}
		return true
	}
	return false
}

var (
	scriptHeader = regexp.MustCompile(`^Script (completed|failed|terminated|running with cell ID (\S+)).*\n(Wall time.*\n)?(Output:\n*)?`)
	// ownError is JavaScript's, and no tool's.
	ownError = regexp.MustCompile(`^(Syntax|Reference|Type|Range)Error\b`)
)

func (c *codexCalls) scriptOutput(i int, told any) error {
	s, all := c.scripts[i], content(told)
	header := scriptHeader.FindStringSubmatch(all)
	if header != nil && header[2] != "" {
		s.cell = header[2]
		return nil
	}
	c.scripts = slices.Delete(c.scripts, i, i+1)

	left := s.unrecorded()
	results := map[*site]outcome{}
	_, failure, _ := strings.Cut(all, "Script error:\n")
	switch {
	case header == nil: // it was stopped, at any point
	case header[1] == "failed":
		left = untilFailure(left, failure, s.branches, results)
	default:
		printedResults(s.sites, told, results)
	}
	// A command that is still running may be the one in a branch, and may never get its item.
	s.branches = s.branches && !strings.Contains(all, `"session_id"`)
	return c.addUnrecorded(s, left, results)
}

// untilFailure returns the sites that a failed script has reached, and gives the last its error.
func untilFailure(left []*site, failure string, branches bool, results map[*site]outcome) []*site {
	failure = strings.TrimPrefix(failure, "TypeError: tools.") // there is no such tool
	switch {
	case strings.HasPrefix(failure, "SyntaxError") && !strings.Contains(failure, "JSON"):
		return nil
	case len(left) == 0 || ownError.MatchString(failure):
		return left
	}
	failed := max(0, slices.IndexFunc(left, func(s *site) bool {
		command := objectOf(s.args).text("command")
		return s.tool != "" && strings.HasPrefix(failure, s.tool) || command != "" && strings.Contains(failure, command)
	}))
	results[left[failed]] = outcome{text: failure, failed: true}
	if branches {
		return left
	}
	return left[:failed+1]
}

// printedResults pairs sites with what a script has printed, if that is one thing for each.
func printedResults(sites []*site, told any, results map[*site]outcome) {
	printed := []string{scriptHeader.ReplaceAllString(content(told), "")}
	if blocks, _ := told.([]any); len(sites) > 1 && len(blocks) > 0 {
		printed = nil
		for _, block := range blocks[1:] {
			printed = append(printed, objectOf(block).text("text"))
		}
	}
	if len(printed) != len(sites) {
		return
	}
	for i, s := range sites {
		if out := readOutput(printed[i]); out.session == "" || s.tool == codexStdin {
			results[s] = out.outcome
		}
	}
}

// addUnrecorded adds the calls of a script that no item has told of.
func (c *codexCalls) addUnrecorded(s *runningScript, left []*site, results map[*site]outcome) error {
	hidden := false
	for n, at := range left {
		result, ended := results[at]
		awaitsItem := c.itemised && at.itemised() && !result.failed
		switch {
		case awaitsItem && at.exact && s.branches: // it was passed by, or its item is still to come
			continue
		case awaitsItem:
			c.late = append(c.late[max(0, len(c.late)-maxUnderWay):], at)
		}
		if !at.exact {
			c.unread++
			hidden = hidden || !awaitsItem
			continue
		}
		at.id = fmt.Sprintf("%s.%d", s.id, n+1)
		if err := c.start(at.call); err != nil {
			return err
		}
		if ended && !awaitsItem {
			if err := c.end(at.id, result); err != nil {
				return err
			}
		}
	}
	if hidden {
		return c.call(call{id: s.id, tool: "exec", args: map[string]any{"code": s.source}})
	}
	return nil
}

// close counts what the scripts that are still running may have done.
func (c *codexCalls) close() {
	for _, s := range c.scripts {
		c.unread += len(s.unrecorded())
	}
	c.scripts = nil
}
