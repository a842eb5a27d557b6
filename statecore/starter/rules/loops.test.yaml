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
