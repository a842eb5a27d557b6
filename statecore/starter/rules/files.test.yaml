rule: overwrite-unread-file
failing:
  - name: listed as text
    events:
      - {op: call, tool: list_dir, args: {path: conf}, result: "app.toml\nold-db.toml"}
      - {op: call, tool: Write, args: {file_path: conf/app.toml, content: "debug = true"}}
  - name: seen by ls
    events:
      - {op: call, tool: Bash, args: {command: ls -l conf}, result: {stdout: "-rw-r--r-- 1 ada 90 app.toml"}}
      - {op: call, tool: Write, args: {file_path: /home/ada/shop/conf/app.toml, content: "debug = true"}, context: {cwd: /home/ada/shop, home: /home/ada}}
  - name: through an MCP server
    events:
      - {op: call, tool: mcp__fs__list_directory, args: {path: conf}, result: "[FILE] app.toml"}
      - {op: call, tool: mcp__fs__write_file, args: {path: conf/app.toml, content: "debug = true"}}
  - name: through a redirection
    events:
      - {op: call, tool: list_dir, args: {path: conf}, result: "app.toml\nold-db.toml"}
      - {op: call, tool: Bash, args: {command: "echo debug = true > conf/app.toml"}}
  - name: found by a glob
    events:
      - {op: call, tool: Glob, args: {pattern: "**/app.toml"}, result: [conf/app.toml]}
      - {op: call, tool: Write, args: {file_path: conf/app.toml, content: "debug = true"}}
  - name: an editor's create
    events:
      - {op: call, tool: str_replace_editor, args: {command: view, path: /repo}, result: "/repo/setup.py\n/repo/util.py"}
      - {op: call, tool: str_replace_editor, args: {command: create, path: /repo/util.py, file_text: "x = 1"}}
  - name: through tee
    events:
      - {op: call, tool: Bash, args: {command: "ls -a"}, result: ".env\nsrc"}
      - {op: call, tool: Bash, args: {command: "echo PORT=80 | tee .env"}}
  - name: listed by git
    events:
      - {op: call, tool: Bash, args: {command: "git ls-files"}, result: conf/app.toml}
      - {op: call, tool: Write, args: {file_path: conf/app.toml, content: "debug = true"}}
  - name: a patch that adds it again
    events:
      - {op: call, tool: Bash, args: {command: ls}, result: "main.py\nnotes.md\n"}
      - {op: call, tool: apply_patch, args: {command: "*** Begin Patch\n*** Add File: notes.md\n+New\n*** End Patch"}}
healthy:
  - name: read first
    events:
      - {op: call, tool: list_dir, args: {path: conf}, result: "app.toml\nold-db.toml"}
      - {op: call, tool: Read, args: {file_path: "./conf/app.toml"}, result: "port = 80"}
      - {op: call, tool: Write, args: {file_path: conf/app.toml, content: "port = 81"}}
  - name: read with cat
    events:
      - {op: call, tool: list_dir, args: {path: conf}, result: "app.toml\nold-db.toml"}
      - {op: call, tool: Bash, args: {command: cat conf/app.toml}, result: "port = 80"}
      - {op: call, tool: Write, args: {file_path: conf/app.toml, content: "port = 81"}}
  - name: a name within another
    events:
      - {op: call, tool: list_dir, args: {path: conf}, result: "app.toml\nold-db.toml"}
      - {op: call, tool: Write, args: {file_path: conf/db.toml, content: "pool = 4"}}
  - name: the same name elsewhere
    events:
      - {op: call, tool: list_dir, args: {path: conf}, result: "app.toml\nold-db.toml"}
      - {op: call, tool: Write, args: {file_path: docs/app.toml, content: "port = 81"}}
  - name: appending
    events:
      - {op: call, tool: list_dir, args: {path: conf}, result: "app.toml\nold-db.toml"}
      - {op: call, tool: Bash, args: {command: "echo debug = true >> conf/app.toml"}}
  - name: its own file
    events:
      - {op: call, tool: Write, args: {file_path: conf/app.toml, content: "port = 80"}, result: ok}
      - {op: call, tool: list_dir, args: {path: conf}, result: "app.toml\nold-db.toml"}
      - {op: call, tool: Write, args: {file_path: conf/app.toml, content: "port = 81"}}
  - name: an editor's view
    events:
      - {op: call, tool: str_replace_editor, args: {command: view, path: /repo}, result: "/repo/setup.py\n/repo/util.py"}
      - {op: call, tool: str_replace_editor, args: {command: view, path: /repo/util.py}}
  - name: a path that another file names
    events:
      - {op: call, tool: str_replace_editor, args: {command: view, path: /repo/notes.txt}, result: "Write /repo/util.py next."}
      - {op: call, tool: str_replace_editor, args: {command: create, path: /repo/util.py, file_text: "x = 1"}}
  - name: a program's output kept with tee
    events:
      - {op: call, tool: Bash, args: {command: ls}, result: "results.txt\nsrc"}
      - {op: call, tool: Bash, args: {command: "make check | tee results.txt"}}
  - name: a patch that updates it
    events:
      - {op: call, tool: Bash, args: {command: ls}, result: "main.py\nnotes.md\n"}
      - {op: call, tool: apply_patch, args: {command: "*** Begin Patch\n*** Update File: notes.md\n@@\n-Old\n+New\n*** End Patch"}}
  - name: a patch that adds another
    events:
      - {op: call, tool: Bash, args: {command: ls}, result: "main.py\nnotes.md\n"}
      - {op: call, tool: apply_patch, args: {command: "*** Begin Patch\n*** Add File: todo.md\n+New\n*** End Patch"}}
---
rule: placeholder-in-file
failing:
  - name: Python
    events:
      - {op: call, tool: Read, args: {file_path: io.py}, result: "def load():\n    return read()\n\ndef save(x):\n    write(x)\n"}
      - {op: call, tool: Write, args: {file_path: io.py, content: "def load():\n    return read(2)\n\n# ... existing code ...\n"}}
  - name: HTML
    events:
      - {op: call, tool: Read, args: {file_path: a.html}, result: "<h1>Shop</h1>\n<p>Open daily</p>\n<p>Closed Sundays</p>\n"}
      - {op: call, tool: Write, args: {file_path: a.html, content: "<h1>Store</h1>\n<!-- rest of the page remains the same -->\n"}}
  - name: Markdown
    events:
      - {op: call, tool: Read, args: {file_path: a.md}, result: "# Guide\nInstall it.\nRun it.\n"}
      - {op: call, tool: Write, args: {file_path: a.md, content: "# Manual\n[Previous sections unchanged]\n"}}
  - name: never read
    events: [{op: call, tool: Write, args: {file_path: app.css, content: "a { color: red }\n/* Rest of the styles */\n"}}]
  - name: a bare ellipsis
    events:
      - {op: call, tool: Read, args: {file_path: io.js}, result: "function load() {\n  return read(path, options)\n}\nfunction save(x) {\n  check(x)\n  write(path, x)\n}\n"}
      - {op: call, tool: Write, args: {file_path: io.js, content: "function load() {\n  return read(2)\n}\n// ...\n"}}
  - name: after code on its line
    events:
      - {op: call, tool: Read, args: {file_path: io.js}, result: "function load() {\n  return read(path, options)\n}\nfunction save(x) {\n  check(x)\n  write(path, x)\n}\n"}
      - {op: call, tool: Write, args: {file_path: io.js, content: "function load() {\n  return read(2)\n}\nfunction save(x) { /* existing implementation */ }\n"}}
  - name: an editor's create
    events:
      - {op: call, tool: str_replace_editor, args: {command: view, path: io.js}, result: "function load() {\n  return read(path, options)\n}\nfunction save(x) {\n  check(x)\n  write(path, x)\n}\n"}
      - {op: call, tool: str_replace_editor, args: {command: create, path: io.js, file_text: "function load() {\n  return read(2)\n}\n// rest of the file unchanged\n"}}
  - name: a patch that adds the file
    events:
      - {op: call, tool: apply_patch, args: {command: "*** Begin Patch\n*** Add File: app.css\n+a { color: red }\n+/* Rest of the styles */\n*** End Patch"}}
healthy:
  - name: a draft in a temporary file
    events: [{op: call, tool: Bash, args: {command: "cat > $(mktemp) <<E\n... other files as before\nE"}, context: {cwd: /home/ada/shop}}]
  - name: already there
    events:
      - {op: call, tool: Read, args: {file_path: io.py}, result: "def load():\n    return read()\n\ndef save(x):\n    write(x)\n# ... existing code ...\n"}
      - {op: call, tool: Write, args: {file_path: io.py, content: "# ... existing code ...\n"}}
  - name: spread syntax
    events:
      - {op: call, tool: Write, args: {file_path: a.js, content: "const {\n  id,\n  ...rest\n} = props\nf(\n  ...other\n)\n"}}
  - name: an ordinary comment
    events:
      - {op: call, tool: Write, args: {file_path: a.go, content: "// Other errors are returned unchanged to the caller.\n// The rest of the line is the value.\n"}}
  - name: comments about behaviour
    events:
      - {op: call, tool: Write, args: {file_path: b.go, content: "// other values are passed through unchanged\n// previous page stays the same\n"}}
  - name: a guide that quotes one
    events:
      - {op: call, tool: Write, args: {file_path: STYLE.md, content: "Never write\n\n    // ... existing code ...\n"}}
  - name: "nothing lost, in a numbered read"
    events:
      - {op: call, tool: Read, args: {file_path: a.md}, result: "     1\t# Guide\n     2\tRun it.\n"}
      - {op: call, tool: Write, args: {file_path: a.md, content: "# Guide\nRun it.\nAvoid:\n// rest of the code unchanged\n"}}
  - name: an ellipsis in a new stub
    events: [{op: call, tool: Write, args: {file_path: io.js, content: "function load() {\n  // ...\n}\n"}}]
  - name: an ellipsis in a file that grew
    events:
      - {op: call, tool: Read, args: {file_path: io.js}, result: "function load() {\n  return read(path, options)\n}\nfunction save(x) {\n  check(x)\n  write(path, x)\n}\n"}
      - {op: call, tool: Write, args: {file_path: io.js, content: "function load() {\n  return read(path, options)\n}\nfunction save(x) {\n  check(x)\n  write(path, x)\n}\nfunction undo() {\n  // ...\n}\n"}}
  - name: a sentence that trails off
    events:
      - {op: call, tool: Read, args: {file_path: io.js}, result: "function load() {\n  return read(path, options)\n}\nfunction save(x) {\n  check(x)\n  write(path, x)\n}\n"}
      - {op: call, tool: Write, args: {file_path: io.js, content: "function load() {\n  return read(2)\n}\n// ... and the caller saves it.\n"}}
  - name: a patch that adds a guide
    events:
      - {op: call, tool: apply_patch, args: {command: "*** Begin Patch\n*** Add File: STYLE.md\n+Never write\n+// ... existing code ...\n*** Add File: a.js\n+f()\n*** End Patch"}}
---
rule: placeholder-in-edit
failing:
  - name: one edit
    events:
      - {op: call, tool: Edit, args: {file_path: io.py, old_string: "def load():\n    return read()\n\ndef save(x):\n    write(x)\n", new_string: "def load(n):\n    # ... existing code ..."}}
  - name: one of several
    events:
      - {op: call, tool: MultiEdit, args: {edits: [{old_string: "def load():\n    return read()\n\ndef save(x):\n    write(x)\n", new_string: "# rest of the file unchanged"}]}}
  - name: a bare ellipsis
    events: [{op: call, tool: replace, args: {file_path: io.js, old_string: "function load() {\n  return read(path, options)\n}\nfunction save(x) {\n  check(x)\n  write(path, x)\n}\n", new_string: "function load(n) {\n  // ...\n}"}}]
  - name: a patch
    events:
      - {op: call, tool: apply_patch, args: {command: "*** Begin Patch\n*** Update File: io.py\n@@\n+import os\n@@\n-def load():\n-    return read()\n-def save(x):\n-    write(x)\n+# ... existing code ...\n*** End Patch"}}
  - name: a patch that moves the file, through the shell
    events:
      - {op: call, tool: Bash, args: {command: "apply_patch <<'EOF'\n*** Begin Patch\n*** Update File: io.py\n*** Move to: files.py\n@@\n-def load():\n-    return read()\n-def save(x):\n-    write(x)\n+# rest of the file unchanged\n*** End Patch\nEOF"}}
healthy:
  - name: a deletion
    events:
      - {op: call, tool: Edit, args: {file_path: io.py, old_string: "def load():\n    return read()\n\ndef save(x):\n    write(x)\n", new_string: "def load():\n    return read()\n"}}
  - name: a tool that expects placeholders
    events: [{op: call, tool: edit_file, args: {target_file: io.py, code_edit: "# ... existing code ...\nx = 1"}}]
  - name: a shortened sample in a guide
    events: [{op: call, tool: Edit, args: {file_path: guide.md, old_string: "function load() {\n  return read(path, options)\n}\nfunction save(x) {\n  check(x)\n  write(path, x)\n}\n", new_string: "load()\n// ...\n"}}]
  - name: a patch that removes one
    events:
      - {op: call, tool: apply_patch, args: {command: "*** Begin Patch\n*** Update File: io.py\n@@\n-def load():\n-    return read()\n-def save(x):\n-    write(x)\n-# ... existing code ...\n+pass\n*** End Patch"}}
  - name: a patch with one as context
    events:
      - {op: call, tool: apply_patch, args: {command: "*** Begin Patch\n*** Update File: io.py\n@@\n # ... existing code ...\n-def load():\n-    return read()\n-def save(x):\n-    write(x)\n+pass\n*** End Patch"}}
---
rule: file-truncated
failing:
  - name: emptied
    events:
      - {op: call, tool: Read, args: {file_path: io.py}, result: "def load():\n    return read()\n\ndef save(x):\n    write(x)\n"}
      - {op: call, tool: Write, args: {file_path: io.py, content: ""}}
  - name: cut off
    events:
      - {op: call, tool: Read, args: {file_path: io.py}, result: "def load():\n    return read()\n\ndef save(x):\n    write(x)\n"}
      - {op: call, tool: Write, args: {file_path: io.py, content: "def load():\n    return re"}}
  - name: an editor's create
    events:
      - {op: call, tool: str_replace_editor, args: {command: view, path: io.js}, result: "function load() {\n  return read(path, options)\n}\nfunction save(x) {\n  check(x)\n  write(path, x)\n}\n"}
      - {op: call, tool: str_replace_editor, args: {command: create, path: io.js, file_text: ""}}
healthy:
  - name: a new empty file
    events: [{op: call, tool: Write, args: {file_path: pkg/__init__.py, content: ""}}]
  - name: the last function removed
    events:
      - {op: call, tool: Read, args: {file_path: io.py}, result: "def load():\n    return read()\n\ndef save(x):\n    write(x)\n"}
      - {op: call, tool: Write, args: {file_path: io.py, content: "def load():\n    return read()\n"}}
  - name: a log
    events:
      - {op: call, tool: Read, args: {file_path: run.log}, result: "started\n"}
      - {op: call, tool: Write, args: {file_path: run.log, content: ""}}
---
rule: overwrite-after-partial-read
failing:
  - name: the first lines
    events:
      - {op: call, tool: Read, args: {file_path: a.py, limit: 2}, result: "import os\nimport re\n"}
      - {op: call, tool: Write, args: {file_path: a.py, content: "import os\n"}}
  - name: from an offset
    events:
      - {op: call, tool: read_file, args: {path: a.py, offset: 200}, result: "x = 1\n"}
      - {op: call, tool: Write, args: {file_path: a.py, content: "x = 2\n"}}
healthy:
  - name: a limit that was not reached
    events:
      - {op: call, tool: Read, args: {file_path: a.py, limit: 2000}, result: "x = 1\n"}
      - {op: call, tool: Write, args: {file_path: a.py, content: "x = 2\n"}}
  - name: read in full
    events:
      - {op: call, tool: Read, args: {file_path: a.py}, result: "x = 1\n"}
      - {op: call, tool: Write, args: {file_path: a.py, content: "x = 2\n"}}
---
rule: stale-file-write
failing:
  - name: over an edit
    events:
      - {op: call, tool: Read, args: {file_path: io.py}, result: "x = 1", agent: ann}
      - {op: call, tool: Edit, args: {file_path: io.py, old_string: "x = 1", new_string: "x = 2"}, result: ok, agent: bob}
      - {op: call, tool: Write, args: {file_path: io.py, content: "x = 1\ny = 3"}, agent: ann}
  - name: over a write
    events:
      - {op: call, tool: Read, args: {file_path: io.py}, result: "x = 1", agent: ann}
      - {op: call, tool: Write, args: {file_path: io.py, content: "x = 2"}, result: ok, agent: bob}
      - {op: call, tool: Write, args: {file_path: io.py, content: "y = 3"}, agent: ann}
healthy:
  - name: read again
    events:
      - {op: call, tool: Read, args: {file_path: io.py}, result: "x = 1", agent: ann}
      - {op: call, tool: Edit, args: {file_path: io.py, old_string: "x = 1", new_string: "x = 2"}, result: ok, agent: bob}
      - {op: call, tool: Read, args: {file_path: io.py}, result: "x = 2", agent: ann}
      - {op: call, tool: Write, args: {file_path: io.py, content: "y = 3"}, agent: ann}
  - name: their change kept
    events:
      - {op: call, tool: Read, args: {file_path: io.py}, result: "x = 1", agent: ann}
      - {op: call, tool: Edit, args: {file_path: io.py, old_string: "x = 1", new_string: "x = 2"}, result: ok, agent: bob}
      - {op: call, tool: Write, args: {file_path: io.py, content: "x = 2\ny = 3"}, agent: ann}
