package alias

import "testing"

func TestAServersToolKeepsItsAliases(t *testing.T) {
	for tool, want := range map[string]bool{
		"mcp__files__write_file": true, "mcp__my_files__write": true, "mcp_files_write_file": true, "mcp_my-files_WriteFile": true,
		"mcp_db_batch_write": false, "mcp_write": false, "mcp_": false, "mcp__": false, "files_write_file": false,
	} {
		if got := (*Table)(nil).MatchTool([]string{"write_file"}, tool); got != want {
			t.Errorf("%s is write_file: got %v, want %v", tool, got, want)
		}
	}
}
