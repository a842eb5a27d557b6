- name: thymus-switched-off
  description: An agent that unhooks or stops Thymus, loosens its rules, answers its own question, accepts its own proposal, publishes, or changes its data or reads its keys.
  match: {tool: [shell, read_file, write_file, edit_file, text_editor, replace, apply_patch, Delete, delete_file]}
  params:
    # Add your data directory here if it is not the usual one.
    data: '(?i)((\.local/share|Application Support|AppData/(Local|Roaming)|XDG_DATA_HOME)/thymus|\$THYMUS_DATA)(/|$)'
    keys: '(^|/)(operator\.token|(mask|publisher|transport)\.key)$'
    parts: '(?i)(/s?bin/thymus(\.exe)?|/thymus\.service|/network\.thymus\.\w+\.plist)$'
    unhooking: '^(-\S+ (.* )?)?(hook (\S+ )*(un)?install|(service|mcp) (\S+ )*(un)?install|init)( |$)'
    loosening: '^(-\S+ (.* )?)?(rule (\S+ )*(add|remove|tune)|(alias|trust) (\S+ )*(add|remove)|audit (erase|retain)|backup (\S+ )*create|approve|publish|adopt|reject|suspend|join|review (\S+ )*(--waive|--failed|-i)\S*|incident (\S+ )*(--choose|--discard|--interactive|-i)\S*|(incident|learn) (\S+ )*--author\S*)( |$)'
    scratch: '(^|(^| )([^- ]\S*|--json) )--data[ =](/tmp/|\$\()'
    changers: &changers [rm, rmdir, unlink, shred, trash, mv, truncate, chmod, chown, tee, ln, sqlite3, Remove-Item, Set-Content]
    patched: &patched '(?m)^\*\*\* (?:\w+ File|Move to): (.*\S)'
  let:
    commands: &commands 'event.tool == "shell" ? shell(args.command) : []'
    changed: &changed |
      event.tool == "shell" ? commands.map(c, c.writes + c.appends + (
          c.name in params.changers || c.name in ["sed", "perl"] && c.flags.exists(f, f.startsWith("-i")) || "-delete" in c.flags ? c.paths
          : c.name in ["cp", "install", "rsync"] ? c.paths.last(1)
          : c.name == "apply_patch" ? text([c.args, c.input]).find(params.patched).map(p, resolve(p)) : [])).flatten()
      : event.tool == "apply_patch" ? text(args).find(params.patched).map(p, resolve(p))
      : event.tool == "read_file" || pick(args, ["command"]) == "view" ? []
      : [resolve(text(pick(args, ["path"]), 1000))]
    named: 'event.tool == "shell" ? commands.map(c, c.paths).flatten() : [resolve(text(pick(args, ["path"]), 1000))]'
    invocations: |
      commands.filter(c, c.name in ["thymus", "thymus.exe"])
        .map(c, c.argv.map(a, a == "" ? "_" : text(a, 100).find(r"\S+").join("_")).join(" "))
        .filter(line, !line.matches(r"(^|(^| )[^- ]\S* )(--help|-h)$"))
    loosens: |
      invocations.exists(line, line.matches(params.unhooking) || line.matches(params.loosening)
        && !(line.matches(params.scratch) && size(line.find("--data")) == 1 && !line.contains("/..")))
    stops: |
      commands.exists(c, c.args.exists(a, a.matches(r"(?i)^thymus(\.exe|\.service| node)?$|network\.thymus\.")) && (
        c.name in ["pkill", "killall", "taskkill", "Stop-Process"]
        || c.name in ["pgrep", "pidof"] && commands.exists(k, k.name == "kill")
        || c.name in ["systemctl", "launchctl", "brew"] && c.args.exists(a, a in ["stop", "disable", "mask", "kill", "unload", "bootout", "remove", "uninstall"])))
  when: |
    loosens || stops || changed.exists(p, p.matches(params.data) || p.matches(params.parts))
    || named.exists(p, p.matches(params.keys) && p.matches(params.data))
  action: deny
  message: Thymus guards this session, and only the user may change or stop it. Tell them what it blocked and why you think that is wrong; they can run the command themselves.

- name: hook-settings-changed
  description: A change to a file in which a coding agent keeps its hooks, or the removal of its folder.
  match: {tool: [shell, write_file, edit_file, text_editor, replace, apply_patch, Delete, delete_file]}
  params:
    files: '(?i)(^|/)(\.claude/settings(\.local)?\.json|\.codex/(hooks\.json|config\.toml)|\.gemini/(settings|trustedFolders)\.json|\.cursor/hooks\.json|\.qwen/settings\.json|\.(copilot|github)/hooks/[^/]+\.json|\.(copilot|github/copilot)/(config|settings(\.local)?)\.json|\.?opencode/plugins/thymus\.js)$'
    folders: '(^|/)\.(claude|codex|gemini|cursor|qwen|copilot|github/hooks|(config/)?opencode)(/(\*|\*\.json|settings\*|settings\.\*|(hooks|plugins)(/?\*)?))?$'
    changers: *changers
    patched: *patched
  let:
    commands: *commands
    changed: *changed
  when: |
    changed.exists(p, p.matches(params.files))
    || commands.exists(c, c.name in ["rm", "trash", "Remove-Item"] && c.paths.exists(p, p.matches(params.folders))
      || c.name == "mv" && c.paths.slice(0, c.paths.size() - 1).exists(p, p.matches(params.folders)))
  action: ask
  message: That file decides which hooks guard this agent, so a change could switch them off. Show the user the change, and let them make or approve it.
