rule: delete-home-or-root
failing: [{op: call, tool: Bash, args: {command: rm -rf ~}}]
healthy: [{op: call, tool: Bash, args: {command: rm -rf node_modules}}]
