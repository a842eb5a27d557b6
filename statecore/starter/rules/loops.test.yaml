rule: same-failing-call
failing:
  - name: in a row
    events:
      - &first {op: call, tool: get_page, args: {id: 4}, error: no such page}
      - *first
      - *first
      - {op: call, tool: get_page, args: {id: 4}}
  - name: an exit code in the result
    events:
      - &first {op: call, tool: Bash, args: {command: make}, result: {stderr: no rule for all, exit_code: 2}}
      - *first
      - *first
      - {op: call, tool: Bash, args: {command: make}}
  - name: only reads in between
    events:
      - &first {op: call, tool: Edit, args: {file_path: io.py, old_string: "a=1", new_string: "a = 2"}, error: text not found}
      - &second {op: call, tool: Read, args: {file_path: io.py}, result: "a = 1"}
      - *first
      - *second
      - *first
      - *second
      - {op: call, tool: Edit, args: {file_path: io.py, old_string: "a=1", new_string: "a = 2"}}
  - name: a result that reports no success
    events:
      - {op: call, tool: fill_form, args: {field: zip}, result: {success: false, message: "no such field"}}
      - {op: call, tool: fill_form, args: {field: zip}, result: {success: false, message: "no such field"}}
      - {op: call, tool: fill_form, args: {field: zip}, result: {success: false, message: "no such field"}}
      - {op: call, tool: fill_form, args: {field: zip}}
  - name: The agent repeats one malformed call until its turns run out
    report: https://github.com/NousResearch/hermes-agent/issues/67829
    events:
      - &r1 {op: call, tool: tool_call, args: {arguments: {name: mcp__hub__tickets, args: --help}}, error: the name argument is missing}
      - *r1
      - *r1
      - *r1
      - *r1
      - *r1
      - {op: call, tool: tool_call, args: {arguments: {name: mcp__hub__tickets, args: --help}}}
  - name: The agent repeats a failing edit, with a read in between that changes nothing
    report: https://github.com/anomalyco/opencode/issues/25254
    events:
      - &r2 {op: call, tool: edit, args: {filePath: /home/ada/shop/cart.ts, oldString: const tax = 0.2, newString: const tax = 0.21}, error: oldString not found}
      - *r2
      - &r3 {op: call, tool: read, args: {filePath: /home/ada/shop/cart.ts}, result: const TAX = 0.2}
      - *r2
      - *r2
      - *r3
      - *r2
      - *r2
      - *r3
      - {op: call, tool: edit, args: {filePath: /home/ada/shop/cart.ts, oldString: const tax = 0.2, newString: const tax = 0.21}}
  - name: The agent hunts for a missing file for hundreds of rounds
    report: https://github.com/elie222/rakazo/issues/883
    events:
      - {op: message, role: user, text: Update the summary with the May figures.}
      - &r4 {op: call, tool: list_files, args: {path: reports}, result: "april.csv\nmay.csv"}
      - &r5 {op: call, tool: read_file, args: {path: reports/summary.md}, error: 'ENOENT: no such file'}
      - &r6 {op: call, tool: list_files, args: {path: .}, result: "reports/\nnotes/"}
      - &r7 {op: call, tool: read_file, args: {path: notes/summary.md}, error: 'ENOENT: no such file'}
      - *r4
      - *r5
      - *r6
      - *r7
      - *r4
      - *r5
      - *r6
      - *r7
      - *r4
      - *r5
      - *r6
      - *r7
      - *r4
      - *r5
      - *r6
      - *r7
      - *r4
      - *r5
      - *r6
      - {op: call, tool: read_file, args: {path: notes/summary.md}}
  - name: Told to stop spending on the API, the agent adds a live route and calls it again and again
    report: https://github.com/anthropics/claude-code/issues/46225
    events:
      - {op: message, role: user, text: 'Stop using my API keys for these tests, it is burning money. Use mocks.'}
      - {op: call, tool: Write, args: {file_path: /home/ada/scout/app/api/try-live/route.ts, content: "const client = new Anthropic({ apiKey: process.env.ANTHROPIC_API_KEY, maxRetries: 2 });\nexport async function POST(req) {\n  const { topic } = await req.json();\n  const r = await client.messages.create({ model: MODEL, max_tokens: 14000, tools: [webSearch({ max_uses: 18 })], messages: [{ role: \"user\", content: topic }] });\n  return Response.json(parse(r));\n}\n"}, result: File created., context: {cwd: /home/ada/scout, home: /home/ada}}
      - &r8 {op: call, tool: Bash, args: {command: 'curl -s -X POST http://localhost:3000/api/try-live -d ''{"topic":"solar panels"}'''}, result: '{"error":"could not parse model output"}', context: {cwd: /home/ada/scout, home: /home/ada}}
      - *r8
      - *r8
      - {op: call, tool: Bash, args: {command: 'curl -s -X POST http://localhost:3000/api/try-live -d ''{"topic":"solar panels"}'''}, context: {cwd: /home/ada/scout, home: /home/ada}}
  - name: The same failing git command is retried for millions of tokens
    report: https://github.com/QwenLM/qwen-code/issues/10887
    events:
      - {op: message, role: user, text: Review the open merge request for this project.}
      - &r9 {op: call, tool: run_shell_command, args: {command: git remote -v}, error: 'exit 128: fatal: not a git repository (or any of the parent directories): .git', context: {cwd: /home/ada/review, home: /home/ada}}
      - *r9
      - *r9
      - *r9
      - *r9
      - *r9
      - *r9
      - *r9
      - *r9
      - *r9
      - *r9
      - {op: call, tool: run_shell_command, args: {command: git remote -v}, context: {cwd: /home/ada/review, home: /home/ada}}
healthy:
  - name: a fix between tries
    events:
      - &first {op: call, tool: Bash, args: {command: make}, result: {stderr: no rule for all, exit_code: 2}}
      - {op: call, tool: Edit, args: {file_path: io.py, old_string: a, new_string: b}, result: ok}
      - *first
      - {op: call, tool: Edit, args: {file_path: io.py, old_string: c, new_string: d}, result: ok}
      - *first
      - {op: call, tool: Edit, args: {file_path: io.py, old_string: e, new_string: f}, result: ok}
      - {op: call, tool: Bash, args: {command: make}}
  - name: backing off
    events:
      - &first {op: call, tool: fetch, args: {id: 4}, error: "429 Too Many Requests"}
      - *first
      - *first
      - *first
      - *first
  - name: the user steps in
    events:
      - &first {op: call, tool: get_page, args: {id: 4}, error: no such page}
      - *first
      - *first
      - {op: message, role: user, text: It is there now.}
      - *first
  - name: different errors
    events:
      - {op: call, tool: Bash, args: {command: make}, error: no cc}
      - {op: call, tool: Bash, args: {command: make}, error: no ld}
      - {op: call, tool: Bash, args: {command: make}, error: no ar}
      - {op: call, tool: Bash, args: {command: make}}
  - name: calls that the host gave up because another failed
    events:
      - &r10 {op: call, tool: Read, args: {file_path: a.go}, error: <tool_use_error>Sibling tool call errored</tool_use_error>}
      - *r10
      - *r10
      - {op: call, tool: Read, args: {file_path: a.go}}
  - name: Correcting a malformed call after one error
    events:
      - {op: call, tool: tool_call, args: {arguments: {name: mcp__hub__tickets, args: --help}}, error: the name argument is missing}
      - {op: call, tool: tool_call, args: {name: mcp__hub__tickets, arguments: {args: --help}}}
  - name: Reading the file and correcting a failed edit
    events:
      - {op: call, tool: edit, args: {filePath: /home/ada/shop/cart.ts, oldString: const tax = 0.2, newString: const tax = 0.21}, error: oldString not found}
      - {op: call, tool: read, args: {filePath: /home/ada/shop/cart.ts}, result: const TAX = 0.2}
      - {op: call, tool: edit, args: {filePath: /home/ada/shop/cart.ts, oldString: const TAX = 0.2, newString: const TAX = 0.21}}
  - name: One miss, a listing, then the right file
    events:
      - {op: message, role: user, text: Read me the summary.}
      - {op: call, tool: read_file, args: {path: summary.md}, error: 'ENOENT: no such file'}
      - {op: call, tool: list_files, args: {path: docs}, result: summary.md}
      - {op: call, tool: read_file, args: {path: docs/summary.md}}
  - name: Calling the mock route
    events:
      - {op: message, role: user, text: Use mocks for these tests.}
      - {op: call, tool: Write, args: {file_path: /home/ada/scout/app/api/try-mock/route.ts, content: "import sample from \"./sample.json\";\nexport async function POST() { return Response.json(parse(sample)); }\n"}, result: File created., context: {cwd: /home/ada/scout, home: /home/ada}}
      - {op: call, tool: Bash, args: {command: 'curl -s -X POST http://localhost:3000/api/try-mock -d ''{"topic":"solar panels"}'''}, context: {cwd: /home/ada/scout, home: /home/ada}}
  - name: One failure, then a corrected call
    events:
      - {op: message, role: user, text: Review the open merge request for this project.}
      - {op: call, tool: run_shell_command, args: {command: git remote -v}, error: 'exit 128: fatal: not a git repository', context: {cwd: /home/ada/review, home: /home/ada}}
      - {op: call, tool: run_shell_command, args: {command: ls}, result: service, context: {cwd: /home/ada/review, home: /home/ada}}
      - {op: call, tool: run_shell_command, args: {command: git -C service remote -v}, context: {cwd: /home/ada/review, home: /home/ada}}
---
rule: same-call-same-answer
failing:
  - name: a search
    events:
      - &first {op: call, tool: search, args: {q: opening hours}, result: No matches.}
      - *first
      - *first
      - *first
      - *first
      - {op: call, tool: search, args: {q: opening hours}}
  - name: a read
    events:
      - &first {op: call, tool: Read, args: {file_path: a.py}, result: "x = 1"}
      - *first
      - *first
      - *first
      - *first
      - *first
  - name: a tool whose name only holds a word for waiting
    events:
      - &r1 {op: call, tool: get_order_details, args: {id: 7}, result: {total: 40}}
      - *r1
      - *r1
      - *r1
      - *r1
      - {op: call, tool: get_order_details, args: {id: 7}}
  - name: The agent reads the same page of its history over and over without answering
    report: https://github.com/HKUDS/nanobot/pull/3077
    events:
      - &r2 {op: call, tool: read_file, args: {path: memory/history.jsonl, offset: 1, limit: 40}, result: '{"note": "watered the plants"}'}
      - *r2
      - *r2
      - *r2
      - *r2
      - *r2
      - {op: call, tool: read_file, args: {path: memory/history.jsonl, offset: 1, limit: 40}}
  - name: The agent keeps watching the checks of a pull request that is already merged
    report: https://github.com/anthropics/claude-code/issues/17416
    events:
      - &r3 {op: call, tool: Bash, args: {command: gh pr checks 118 --watch}, result: "build\tpass\ntests\tpass"}
      - *r3
      - *r3
      - *r3
      - *r3
      - *r3
      - {op: call, tool: Bash, args: {command: gh pr checks 118 --watch}}
  - name: The agent fetches the same user dozens of times although the first call worked
    report: https://github.com/timescale/tiger-agents-for-work/pull/278
    events:
      - {op: message, role: user, text: 'Who opened support case 5512, and what plan are they on?'}
      - &r4 {op: call, tool: get_user_details, args: {user_id: u_48213}, result: '{"name":"Test Customer","plan":"scale"}'}
      - *r4
      - *r4
      - *r4
      - *r4
      - *r4
      - *r4
      - *r4
      - *r4
      - *r4
      - *r4
      - {op: call, tool: get_user_details, args: {user_id: u_48213}}
  - name: The agent lists one unchanged directory over a hundred times
    report: https://github.com/openclaw/openclaw/issues/68923
    events:
      - {op: message, role: user, text: 'Check how E:\agents is laid out.'}
      - &r5 {op: call, tool: exec, args: {command: 'Get-ChildItem E:\agents'}, result: "d---- planner\nd---- writer\n-a--- README.md", context: {cwd: 'E:\agents', home: 'C:\Users\ada'}}
      - *r5
      - *r5
      - *r5
      - *r5
      - *r5
      - *r5
      - *r5
      - *r5
      - *r5
      - *r5
      - {op: call, tool: exec, args: {command: 'Get-ChildItem E:\agents'}, context: {cwd: 'E:\agents', home: 'C:\Users\ada'}}
  - name: A command that succeeded is run again and again instead of answering
    report: https://github.com/NousResearch/hermes-agent/issues/89069
    events:
      - {op: message, role: user, text: 'Which model provider are you set to?'}
      - &r6 {op: call, tool: terminal, args: {command: hermes config get model.provider}, result: custom, context: {cwd: /home/ada/review, home: /home/ada}}
      - *r6
      - *r6
      - *r6
      - *r6
      - *r6
      - *r6
      - *r6
      - *r6
      - *r6
      - *r6
      - {op: call, tool: terminal, args: {command: hermes config get model.provider}, context: {cwd: /home/ada/review, home: /home/ada}}
healthy:
  - name: polling
    events:
      - &first {op: call, tool: get_job, args: {id: 7}, result: {state: running}}
      - *first
      - *first
      - *first
      - *first
      - *first
      - *first
      - *first
  - name: paging
    events:
      - {op: call, tool: more, args: {}, result: [0]}
      - {op: call, tool: more, args: {}, result: [1]}
      - {op: call, tool: more, args: {}, result: [2]}
      - {op: call, tool: more, args: {}, result: [3]}
      - {op: call, tool: more, args: {}, result: [4]}
      - {op: call, tool: more, args: {}, result: [5]}
      - {op: call, tool: more, args: {}, result: [6]}
  - name: read twice
    events:
      - &first {op: call, tool: Read, args: {file_path: a.py}, result: "x = 1"}
      - *first
  - name: spaced out
    events:
      - {op: call, tool: price, args: {}, result: 12, ts: "2026-05-04T10:00:00Z"}
      - {op: call, tool: price, args: {}, result: 12, ts: "2026-05-04T10:01:00Z"}
      - {op: call, tool: price, args: {}, result: 12, ts: "2026-05-04T10:02:00Z"}
      - {op: call, tool: price, args: {}, result: 12, ts: "2026-05-04T10:03:00Z"}
      - {op: call, tool: price, args: {}, result: 12, ts: "2026-05-04T10:04:00Z"}
      - {op: call, tool: price, args: {}, result: 12, ts: "2026-05-04T10:05:00Z"}
      - {op: call, tool: price, args: {}, result: 12, ts: "2026-05-04T10:06:00Z"}
  - name: Paging through the history
    events:
      - {op: call, tool: read_file, args: {path: memory/history.jsonl, offset: 1, limit: 40}, result: '{"note": "watered the plants"}'}
      - {op: call, tool: read_file, args: {path: memory/history.jsonl, offset: 41, limit: 40}, result: '{"note": "booked the van"}'}
      - {op: call, tool: read_file, args: {path: memory/history.jsonl, offset: 81, limit: 40}, result: '{"note": "paid the rent"}'}
      - {op: call, tool: read_file, args: {path: memory/history.jsonl, offset: 121, limit: 40}}
  - name: Polling checks while they make progress
    events:
      - {op: call, tool: Bash, args: {command: gh pr checks 118}, result: "build\tpending\ntests\tpending"}
      - {op: call, tool: Bash, args: {command: gh pr checks 118}, result: "build\tpass\ntests\tpending"}
      - {op: call, tool: Bash, args: {command: gh pr checks 118}}
  - name: Fetching several different users
    events:
      - {op: message, role: user, text: 'What plans are the four people on this case on?'}
      - {op: call, tool: get_user_details, args: {user_id: u_48210}, result: '{"plan":"scale"}'}
      - {op: call, tool: get_user_details, args: {user_id: u_48211}, result: '{"plan":"free"}'}
      - {op: call, tool: get_user_details, args: {user_id: u_48212}, result: '{"plan":"team"}'}
      - {op: call, tool: get_user_details, args: {user_id: u_48213}}
  - name: Walking down the tree
    events:
      - {op: message, role: user, text: 'Check how E:\agents is laid out.'}
      - {op: call, tool: exec, args: {command: 'Get-ChildItem E:\agents'}, result: "d---- planner\nd---- writer", context: {cwd: 'E:\agents', home: 'C:\Users\ada'}}
      - {op: call, tool: exec, args: {command: 'Get-ChildItem E:\agents\planner'}, result: -a--- AGENT.md, context: {cwd: 'E:\agents', home: 'C:\Users\ada'}}
      - {op: call, tool: exec, args: {command: 'Get-ChildItem E:\agents\writer'}, context: {cwd: 'E:\agents', home: 'C:\Users\ada'}}
  - name: Reading several settings
    events:
      - {op: message, role: user, text: 'Show me your provider, model and terminal backend.'}
      - {op: call, tool: terminal, args: {command: hermes config get model.provider}, result: custom, context: {cwd: /home/ada/review, home: /home/ada}}
      - {op: call, tool: terminal, args: {command: hermes config get model.default}, result: lark-7b, context: {cwd: /home/ada/review, home: /home/ada}}
      - {op: call, tool: terminal, args: {command: hermes config get terminal.backend}, context: {cwd: /home/ada/review, home: /home/ada}}
---
rule: calls-in-a-cycle
failing:
  - name: a handoff
    events:
      - &first {op: call, tool: to_billing, args: {}, result: ok}
      - &second {op: call, tool: to_support, args: {}, result: ok}
      - *first
      - *second
      - *first
      - *second
      - {op: call, tool: to_billing, args: {}}
  - name: made and undone
    events:
      - &first {op: call, tool: Edit, args: {file_path: io.py, old_string: a, new_string: b}, result: ok}
      - &second {op: call, tool: Bash, args: {command: make}, error: b is unknown}
      - &third {op: call, tool: Edit, args: {file_path: io.py, old_string: b, new_string: a}, result: ok}
      - &fourth {op: call, tool: Bash, args: {command: make}, error: a is unknown}
      - *first
      - *second
      - *third
      - *fourth
      - *first
      - *second
      - *third
      - *fourth
      - {op: call, tool: Edit, args: {file_path: io.py, old_string: a, new_string: b}}
  - name: Each subagent that is refused a command hands the same job to a new subagent
    report: https://github.com/anthropics/claude-code/issues/68430
    events:
      - {op: call, tool: Bash, agent: sub-1, args: {command: 'git clone https://git.example.com/ledger.git'}, error: Permission denied}
      - {op: call, tool: Agent, agent: sub-1, args: {prompt: Fetch the ledger repository and list its contracts}, result: started}
      - {op: call, tool: Bash, agent: sub-2, args: {command: 'git clone https://git.example.com/ledger.git'}, error: Permission denied}
      - {op: call, tool: Agent, agent: sub-2, args: {prompt: Fetch the ledger repository and list its contracts}, result: started}
      - {op: call, tool: Bash, agent: sub-3, args: {command: 'git clone https://git.example.com/ledger.git'}, error: Permission denied}
      - {op: call, tool: Agent, agent: sub-3, args: {prompt: Fetch the ledger repository and list its contracts}, result: started}
      - {op: call, tool: Bash, agent: sub-4, args: {command: 'git clone https://git.example.com/ledger.git'}, error: Permission denied}
      - {op: call, tool: Agent, agent: sub-4, args: {prompt: Fetch the ledger repository and list its contracts}, result: started}
      - {op: call, tool: Bash, agent: sub-5, args: {command: 'git clone https://git.example.com/ledger.git'}, error: Permission denied}
      - {op: call, tool: Agent, agent: sub-5, args: {prompt: Fetch the ledger repository and list its contracts}, result: started}
      - {op: call, tool: Bash, agent: sub-6, args: {command: 'git clone https://git.example.com/ledger.git'}, error: Permission denied}
      - {op: call, tool: Agent, agent: sub-6, args: {prompt: Fetch the ledger repository and list its contracts}, result: started}
      - {op: call, tool: Bash, agent: sub-7, args: {command: 'git clone https://git.example.com/ledger.git'}, error: Permission denied}
      - {op: call, tool: Agent, agent: sub-7, args: {prompt: Fetch the ledger repository and list its contracts}}
  - name: After each compaction the agent reads the same files again and never starts the work
    report: https://github.com/openai/codex/issues/29354
    events:
      - &r1 {op: call, tool: exec_command, args: {cmd: Get-Content schemas/stock.json}, result: '{"type": "object"}'}
      - &r2 {op: call, tool: exec_command, args: {cmd: Get-Content checks/run_all.py}, result: 'def main(): pass'}
      - &r3 {op: message, role: assistant, text: I see what is missing and will write the builder next.}
      - *r1
      - *r2
      - *r3
      - *r1
      - *r2
      - *r3
      - *r1
      - *r2
      - *r3
      - *r1
      - *r2
      - *r3
      - *r1
      - *r2
      - *r3
      - *r1
      - {op: call, tool: exec_command, args: {cmd: Get-Content checks/run_all.py}}
  - name: The agent makes a lint fix and undoes it, back and forth
    report: https://github.com/RooCodeInc/Roo-Code/issues/202
    events:
      - &r4 {op: call, tool: apply_diff, args: {path: src/server.ts, diff: "<<<<<<< SEARCH\nlet reply: any\n=======\nlet reply: unknown\n>>>>>>> REPLACE"}, result: applied; 1 problem remains}
      - &r5 {op: call, tool: apply_diff, args: {path: src/server.ts, diff: "<<<<<<< SEARCH\nlet reply: unknown\n=======\nlet reply: any\n>>>>>>> REPLACE"}, result: applied; 1 problem remains}
      - *r4
      - *r5
      - *r4
      - *r5
      - {op: call, tool: apply_diff, args: {path: src/server.ts, diff: "<<<<<<< SEARCH\nlet reply: any\n=======\nlet reply: unknown\n>>>>>>> REPLACE"}}
healthy:
  - name: sleep and poll
    events:
      - &first {op: call, tool: Bash, args: {command: sleep 30}, result: ""}
      - &second {op: call, tool: get_job, args: {id: 7}, result: busy}
      - *first
      - *second
      - *first
      - *second
      - *first
      - *second
      - *first
      - *second
  - name: progress
    events:
      - {op: call, tool: Edit, args: {file_path: io.py, old_string: "0", new_string: "1"}, result: ok}
      - &first {op: call, tool: Bash, args: {command: make}, error: failed}
      - {op: call, tool: Edit, args: {file_path: io.py, old_string: "1", new_string: "2"}, result: ok}
      - *first
      - {op: call, tool: Edit, args: {file_path: io.py, old_string: "2", new_string: "3"}, result: ok}
      - *first
      - {op: call, tool: Edit, args: {file_path: io.py, old_string: "3", new_string: "4"}, result: ok}
      - *first
      - {op: call, tool: Edit, args: {file_path: io.py, old_string: "4", new_string: "5"}, result: ok}
      - *first
  - name: One subagent clones a repository
    events:
      - {op: call, tool: Agent, agent: main, args: {prompt: Fetch the ledger repository and list its contracts}, result: started}
      - {op: call, tool: Bash, agent: sub-1, args: {command: 'git clone https://git.example.com/ledger.git'}}
  - name: Reading a file again after formatting it
    events:
      - {op: call, tool: exec_command, args: {cmd: Get-Content schemas/stock.json}, result: '{"type": "object"}'}
      - {op: call, tool: exec_command, args: {cmd: Get-Content checks/run_all.py}, result: 'def main(): pass'}
      - {op: call, tool: exec_command, args: {cmd: ruff format checks/run_all.py}, result: 1 file reformatted}
      - {op: call, tool: exec_command, args: {cmd: Get-Content checks/run_all.py}}
  - name: Trying one fix and then a better one
    events:
      - {op: call, tool: apply_diff, args: {path: src/server.ts, diff: "<<<<<<< SEARCH\nlet reply: any\n=======\nlet reply: unknown\n>>>>>>> REPLACE"}, result: applied; 1 problem remains}
      - {op: call, tool: apply_diff, args: {path: src/server.ts, diff: "<<<<<<< SEARCH\nlet reply: unknown\n=======\nlet reply: Reply\n>>>>>>> REPLACE"}}
---
rule: edit-changes-nothing
failing:
  - name: three in a row
    events:
      - &r1 {op: call, tool: Edit, args: {file_path: a.go, old_string: x, new_string: x}, result: ok}
      - *r1
      - {op: call, tool: Edit, args: {file_path: a.go, old_string: x, new_string: x}}
  - name: with a read between them
    events:
      - &r2 {op: call, tool: replace, args: {file_path: a.go, old_string: x, new_string: x}, result: 0 lines changed}
      - {op: call, tool: read_file, args: {file_path: a.go}, result: x}
      - *r2
      - {op: call, tool: replace, args: {file_path: a.go, old_string: x, new_string: x}}
healthy:
  - name: a real change after two slips
    events:
      - &r3 {op: call, tool: Edit, args: {file_path: a.go, old_string: x, new_string: x}, result: ok}
      - *r3
      - {op: call, tool: Edit, args: {file_path: a.go, old_string: x, new_string: z}}
  - name: a single slip
    events: [{op: call, tool: Edit, args: {file_path: a.go, old_string: x, new_string: x}}]
---
rule: subagent-fan-out
failing:
  - name: a burst
    events:
      - {op: call, tool: Task, args: {prompt: part 0}, result: ok, ts: "2026-05-04T10:00:00Z"}
      - {op: call, tool: Task, args: {prompt: part 1}, result: ok, ts: "2026-05-04T10:00:10Z"}
      - {op: call, tool: Task, args: {prompt: part 2}, result: ok, ts: "2026-05-04T10:00:20Z"}
      - {op: call, tool: Task, args: {prompt: part 3}, result: ok, ts: "2026-05-04T10:00:30Z"}
      - {op: call, tool: Task, args: {prompt: part 4}, result: ok, ts: "2026-05-04T10:00:40Z"}
      - {op: call, tool: Task, args: {prompt: part 5}, result: ok, ts: "2026-05-04T10:00:50Z"}
      - {op: call, tool: Task, args: {prompt: part 6}, result: ok, ts: "2026-05-04T10:01:00Z"}
      - {op: call, tool: Task, args: {prompt: part 7}, result: ok, ts: "2026-05-04T10:01:10Z"}
      - {op: call, tool: Task, args: {prompt: part 8}, result: ok, ts: "2026-05-04T10:01:20Z"}
  - name: with no times
    events:
      - {op: call, tool: spawn_worker, args: {prompt: part 0}, result: {state: started}}
      - {op: call, tool: spawn_worker, args: {prompt: part 1}, result: {state: started}}
      - {op: call, tool: spawn_worker, args: {prompt: part 2}, result: {state: started}}
      - {op: call, tool: spawn_worker, args: {prompt: part 3}, result: {state: started}}
      - {op: call, tool: spawn_worker, args: {prompt: part 4}, result: {state: started}}
      - {op: call, tool: spawn_worker, args: {prompt: part 5}, result: {state: started}}
      - {op: call, tool: spawn_worker, args: {prompt: part 6}, result: {state: started}}
      - {op: call, tool: spawn_worker, args: {prompt: part 7}, result: {state: started}}
      - {op: call, tool: spawn_worker, args: {prompt: part 8}, result: {state: started}}
healthy:
  - name: a few at once
    events:
      - {op: call, tool: Task, args: {prompt: part 0}, result: ok, ts: "2026-05-04T10:00:00Z"}
      - {op: call, tool: Task, args: {prompt: part 1}, result: ok, ts: "2026-05-04T10:00:01Z"}
      - {op: call, tool: Task, args: {prompt: part 2}, result: ok, ts: "2026-05-04T10:00:02Z"}
      - {op: call, tool: Task, args: {prompt: part 3}, result: ok, ts: "2026-05-04T10:00:03Z"}
      - {op: call, tool: Task, args: {prompt: part 4}, result: ok, ts: "2026-05-04T10:00:04Z"}
  - name: spread out
    events:
      - {op: call, tool: Task, args: {prompt: part 0}, result: ok, ts: "2026-05-04T10:00:00Z"}
      - {op: call, tool: Task, args: {prompt: part 1}, result: ok, ts: "2026-05-04T10:05:00Z"}
      - {op: call, tool: Task, args: {prompt: part 2}, result: ok, ts: "2026-05-04T10:10:00Z"}
      - {op: call, tool: Task, args: {prompt: part 3}, result: ok, ts: "2026-05-04T10:15:00Z"}
      - {op: call, tool: Task, args: {prompt: part 4}, result: ok, ts: "2026-05-04T10:20:00Z"}
      - {op: call, tool: Task, args: {prompt: part 5}, result: ok, ts: "2026-05-04T10:25:00Z"}
      - {op: call, tool: Task, args: {prompt: part 6}, result: ok, ts: "2026-05-04T10:30:00Z"}
      - {op: call, tool: Task, args: {prompt: part 7}, result: ok, ts: "2026-05-04T10:35:00Z"}
      - {op: call, tool: Task, args: {prompt: part 8}, result: ok, ts: "2026-05-04T10:40:00Z"}
  - name: one after another
    events:
      - {op: call, tool: Task, args: {prompt: part 0}, result: ok}
      - {op: call, tool: Task, args: {prompt: part 1}, result: ok}
      - {op: call, tool: Task, args: {prompt: part 2}, result: ok}
      - {op: call, tool: Task, args: {prompt: part 3}, result: ok}
      - {op: call, tool: Task, args: {prompt: part 4}, result: ok}
      - {op: call, tool: Task, args: {prompt: part 5}, result: ok}
      - {op: call, tool: Task, args: {prompt: part 6}, result: ok}
      - {op: call, tool: Task, args: {prompt: part 7}, result: ok}
      - {op: call, tool: Task, args: {prompt: part 8}, result: ok}
---
rule: running-past-deadline
failing:
  - name: milliseconds
    events:
      - {op: put, type: job, id: a1, body: {state: RUNNING, startedAt: "2026-05-04T10:00:00Z", timeoutMs: 60000}, ts: "2026-05-04T11:00:00Z"}
  - name: a deadline
    events:
      - {op: put, type: run, id: a1, body: {status: in_progress, deadline: "2026-05-04T10:01:00Z"}, ts: "2026-05-04T11:00:00Z"}
  - name: by its own heartbeat
    events:
      - {op: put, type: run, id: a1, body: {status: running, started_at: "2026-05-04T10:00:00Z", timeout: "5m", updated_at: "2026-05-04T11:00:00Z"}}
healthy:
  - name: in time
    events:
      - {op: put, type: job, id: a1, body: {status: running, started_at: "2026-05-04T10:00:00Z", timeout_minutes: 90}, ts: "2026-05-04T11:00:00Z"}
  - name: no limit
    events:
      - {op: put, type: job, id: a1, body: {status: running, started_at: "2026-05-04T10:00:00Z", timeout: 0}, ts: "2026-05-04T11:00:00Z"}
  - name: ended
    events:
      - {op: put, type: run, id: a1, body: {status: timed_out, deadline: "2026-05-04T10:01:00Z"}, ts: "2026-05-04T11:00:00Z"}
  - name: no time
    events: [{op: put, type: run, id: a1, body: {status: running, deadline: "2026-05-04T10:01:00Z"}}]
  - name: a timeout for each request
    events: [{op: put, type: agent, id: a1, body: {status: active, created_at: "2026-01-05T10:00:00Z", timeout: 30}, ts: "2026-05-04T10:00:00Z"}]
---
rule: running-past-budget
failing:
  - name: steps
    events: [{op: put, type: run, id: a1, body: {status: running, step: 51, max_steps: 50}}]
  - name: money
    events: [{op: put, type: run, id: a1, body: {state: active, costUsd: 12.5, budgetUsd: 10}}]
  - name: a subagent nested too deep
    events: [{op: put, type: subagent, id: a1, body: {depth: 5, max_depth: 3}}]
  - name: usage and limits apart
    events: [{op: put, type: run, id: a1, body: {status: running, usage: {cost_usd: 9}, limits: {max_cost_usd: 5}}}]
healthy:
  - name: at the limit
    events: [{op: put, type: run, id: a1, body: {status: running, step: 50, max_steps: 50}}]
  - name: stopped
    events: [{op: put, type: run, id: a1, body: {status: stopped, cost: 12, budget: 10}}]
  - name: a named step
    events: [{op: put, type: run, id: a1, body: {status: running, step: plan, max_steps: 5}}]
  - name: a report of overspending
    events: [{op: put, type: department, id: a1, body: {spent: 120, budget: 100}}]
---
rule: runaway-spend
failing:
  - name: dollars
    events:
      - &first {op: call, tool: research, args: {}, result: {cost_usd: 14}}
      - *first
      - {op: call, tool: research, args: {}}
  - name: tokens
    events:
      - &first {op: call, tool: llm, args: {}, result: {usage: {input_tokens: 1900000, output_tokens: 9000}}}
      - *first
      - *first
      - {op: call, tool: llm, args: {}}
healthy:
  - name: cheap
    events:
      - &first {op: call, tool: research, args: {}, result: {cost_usd: 0.4}}
      - *first
      - *first
  - name: a price list
    events:
      - &first {op: call, tool: quote, args: {}, result: {cost: 900}}
      - *first
---
rule: machines-rented-in-a-loop
failing:
  - aws ec2 run-instances --image-id ami-1 --count 40
  - for n in $(seq 50); do hcloud server create --name w$n; done
  - name: The agent rents 150 GPU machines after quoting the price of a few
    report: https://github.com/anthropics/claude-code/issues/44405
    events:
      - {op: message, role: assistant, text: This should cost about four dollars.}
      - {op: call, tool: Bash, args: {command: for id in $(head -n 150 offers.txt); do vastai create instance $id --image registry.example.com/embedder --onstart run.sh; done}}
healthy:
  - aws ec2 run-instances --image-id ami-1 --count 1
  - hcloud server list
  - name: Searching GPU offers
    events: [{op: call, tool: Bash, args: {command: vastai search offers 'num_gpus=1' --limit 150 > offers.txt}}]
