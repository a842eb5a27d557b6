package alias

import "slices"

// The built-in groups are part of the rule dialect: a capsule relies on every
// node having them. Names that could mean something else in another agent
// (run, execute, search, create) are left for an operator to add.
var (
	Tools = [][]string{
		{
			"shell", "Bash", "bash", "Shell", "run_shell_command", "execute_command", "execute_bash",
			"run_terminal_cmd", "run_terminal_command", "run_in_terminal", "run_command", "exec_command",
			"local_shell", "shell_command", "terminal", "Terminal", "run_shell", "run_bash", "execute_shell",
			"shell_exec", "PowerShell",
		},
		{"read_file", "Read", "read", "ReadFile", "read_text_file", "view_file", "readFile", "file_read"},
		{"write_file", "Write", "write", "WriteFile", "write_to_file", "create_file", "writeFile", "file_write", "save_file"},
		{
			"edit_file", "Edit", "edit", "MultiEdit", "replace_in_file", "search_replace", "str_replace", "apply_diff", "editFile",
			"replace_string_in_file",
		},
		{"text_editor", "str_replace_editor", "str_replace_based_edit_tool"},
		{"list_directory", "LS", "list_dir", "list_files", "listDirectory", "ls"},
		{"web_fetch", "WebFetch", "fetch_url"},
		{"subagent", "Agent", "Task", "spawn_agent", "new_task", "delegate_task"},
		{"run_sql", "execute_sql", "sql_query", "execute_query", "run_query", "write_query", "sql_db_query"},
	}
	Args = [][]string{
		{"path", "file_path", "filePath", "absolute_path", "target_file", "dir_path", "filepath", "filename"},
		{"command", "cmd", "argv", "CommandLine"},
		{"content", "contents", "file_text"},
		{"old_string", "old_str", "oldString"},
		{"new_string", "new_str", "newString"},
		{"sql", "query", "statement"},
	}

	toolGroups = byMember(Tools)
	argGroups  = byMember(Args)
)

// byMember maps each name to its group, with that name first.
func byMember(groups [][]string) map[string][]string {
	index := map[string][]string{}
	for _, group := range groups {
		for i, name := range group {
			index[name] = slices.Concat([]string{name}, group[:i], group[i+1:])
		}
	}
	return index
}
