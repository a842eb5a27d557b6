package effect_test

import (
	"testing"

	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore/rules/effect"
)

func TestACommandsVerb(t *testing.T) {
	for script, want := range map[string]string{
		"aws ec2 terminate-instances": "terminate", "aws ecr batch-delete-image": "delete", "heroku apps:destroy shop": "destroy",
		"gh release delete v1": "delete", "az network dns record-set a delete": "delete", "kafka-topics --delete --topic t": "delete",
		"Remove-AzVM -Name shop": "remove", "fly deploy": "deploy", "aws s3 ls delete": "ls", "gh pr merge 7 --delete-branch": "merge",
		"gh pr checkout remove-legacy": "checkout", "vitest delete.test.ts": "", "sudo fly destroy": "",
		"aws transfer delete-server": "delete", "vercel logs password-reset": "logs", "grep -rn delete src": "", "git stash push": "stash",
	} {
		testkit.Equal(t, script, ofScript(script).Commands[0].Verb, want)
	}
}

func TestAToolsVerb(t *testing.T) {
	for tool, want := range map[string]string{
		"mcp__github__delete_repository": "delete", "deleteIssue": "delete", "GMAIL_SEND_EMAIL": "send", "jira_get_issue": "get",
		"list_deleted_projects": "list", "calendar": "purge", "issue_write": "purge", "Bash": "",
	} {
		testkit.Equal(t, tool, effect.Verb(callOf(tool, map[string]any{"action": "purge"})), want)
	}
}

func TestWhatComesBackToTheAgent(t *testing.T) {
	for script, hidden := range map[string]bool{
		"env": false, "env | grep A | head": false, "env 2>/dev/null": false,
		"env > saved": true, "env | wc -l": true, "env | grep -c A": true, "env | sort > saved": true, "A=$(env)": true,
	} {
		testkit.Equal(t, script, ofScript(script).Commands[0].Hidden, hidden)
	}
}
