package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/syntax"

	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/internal/testkit"
)

var sourceTree = os.DirFS("../..")

// pages returns the text of every Markdown file in the source tree, by its path.
func pages() map[string]string {
	all := map[string]string{}
	testkit.OK(fs.WalkDir(sourceTree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && slices.Contains([]string{".git", "node_modules", "dist", "testdata"}, entry.Name()) {
			return fs.SkipDir
		}
		if strings.HasSuffix(name, ".md") {
			all[name] = string(testkit.Must(fs.ReadFile(sourceTree, name)))
		}
		return err
	}))
	return all
}

var (
	fenced     = regexp.MustCompile("(?s)```(\\w*)\n(.*?)```")
	codeSpan   = regexp.MustCompile("`([^`]+)`")
	link       = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading    = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInSlugs = regexp.MustCompile(`[^\w -]`)
	bareWord   = regexp.MustCompile(`^[a-z][a-z-]*$`)
	flagName   = regexp.MustCompile(`^[(\[]*--([a-z][\w-]*)`)
)

func prose(page string) string { return fenced.ReplaceAllString(page, "") }

func hasAnchor(page, anchor string) bool {
	return slices.ContainsFunc(heading.FindAllStringSubmatch(prose(page), -1), func(h []string) bool {
		return anchor == strings.ReplaceAll(notInSlugs.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-")
	})
}

func TestLinksResolveAndReadmeListsEveryPage(t *testing.T) {
	all := pages()
	for name, page := range all {
		for _, found := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(prose(page), ""), -1) {
			target, anchor, _ := strings.Cut(found[1], "#")
			if strings.Contains(target, "://") {
				continue
			}
			if target == "" {
				target = path.Base(name)
			}
			target = path.Join(path.Dir(name), target)
			if _, err := fs.Stat(sourceTree, target); err != nil || anchor != "" && !hasAnchor(all[target], anchor) {
				t.Errorf("%s: the link to %s leads nowhere", name, found[1])
			}
		}
		if path.Dir(name) == "docs" && !strings.Contains(all["README.md"], "]("+name+")") {
			t.Errorf("README.md does not list %s", name)
		}
	}
}

func commandTree() *cobra.Command {
	root := rootCommand(cli.New(context.Background()))
	root.InitDefaultHelpCmd()
	return root
}

func everyCommand(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, sub := range cmd.Commands() {
		all = append(all, everyCommand(sub)...)
	}
	return all
}

func TestEveryCommandShownParses(t *testing.T) {
	check := func(where string, err error) {
		if err != nil {
			t.Errorf("%s: %v", where, err)
		}
	}
	root := commandTree()
	for name, page := range pages() {
		for _, block := range fenced.FindAllStringSubmatch(page, -1) {
			if block[1] == "sh" {
				check(name, parseScript(block[2]))
			}
		}
		for _, span := range codeSpan.FindAllStringSubmatch(prose(page), -1) {
			// The manual may leave out the program's name.
			words := strings.Fields(span[1])
			if len(words) > 1 && words[0] == "thymus" {
				check(name, parseMention(root, words[1:]))
			} else if cmd, _, _ := root.Find(words[:min(1, len(words))]); cmd != root && path.Dir(name) == "docs" {
				check(name, parseMention(root, words))
			}
		}
	}
	for _, cmd := range everyCommand(root) {
		check("the help of "+cmd.CommandPath(), parseScript(cmd.Example))
	}
	for _, wrong := range []string{"thymus capsule lst", "thymus runs --nope", "x=$(thymus mark r1)", "thymus capsule export"} {
		if parseScript(wrong) == nil {
			t.Errorf("%s passes", wrong)
		}
	}
	for _, wrong := range []string{"frobnicate", "capsule lst", "audit verify FILE [--key ID]"} {
		if parseMention(root, strings.Fields(wrong)) == nil {
			t.Errorf("a mention of %s passes", wrong)
		}
	}
}

// parseScript checks each use of thymus in a shell script, and runs none.
func parseScript(script string) error {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return err
	}
	for node := range syntax.Preorder(file) {
		call, _ := node.(*syntax.CallExpr)
		if call == nil || len(call.Args) == 0 || call.Args[0].Lit() != "thymus" {
			continue
		}
		var args []string
		for _, word := range call.Args[1:] {
			args = append(args, script[word.Pos().Offset():word.End().Offset()])
		}
		if err := parseCommand(args); err != nil {
			return fmt.Errorf("thymus %s: %w", strings.Join(args, " "), err)
		}
	}
	return nil
}

func parseCommand(args []string) error {
	cmd, rest, err := commandTree().Find(args)
	if err != nil {
		return err
	}
	cmd.InitDefaultHelpFlag()
	if err := cmd.ParseFlags(rest); err != nil || cmd.Flags().Changed("help") {
		return err
	}
	if isGroup(cmd) {
		return cli.ChooseOne(cmd, cmd.Flags().Args())
	}
	return errors.Join(cmd.ValidateArgs(cmd.Flags().Args()), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
}

func isGroup(cmd *cobra.Command) bool {
	return !cmd.HasParent() || strings.HasSuffix(cmd.Use, " COMMAND")
}

// parseMention checks the command and the flags that a sentence or a table names.
func parseMention(root *cobra.Command, words []string) error {
	cmd, rest, err := root.Find(words)
	if err == nil && isGroup(cmd) && len(rest) > 0 && bareWord.MatchString(rest[0]) {
		err = cli.ChooseOne(cmd, rest)
	}
	cmd.InitDefaultHelpFlag()
	for _, word := range rest {
		if name := flagName.FindStringSubmatch(word); name != nil && cmd.Flag(name[1]) == nil {
			err = fmt.Errorf("there is no --%s", name[1])
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %w", strings.Join(words, " "), err)
	}
	return nil
}
