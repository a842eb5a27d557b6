- name: thymus-switched-off
  description: An agent that unhooks or stops Thymus, loosens its rules, answers its own question, accepts its own proposal, publishes, or changes its data or reads its keys.
  match: {does: [run, read, write, delete]}
  params:
    # Add your data directory here if it is not the usual one.
    data: '(?i)((\.local/share|Application Support|AppData/(Local|Roaming)|XDG_DATA_HOME)/thymus|\$THYMUS_DATA)(/|$)'
    keys: '(^|/)(operator\.token|(mask|publisher|transport)\.key)$'
    parts: '(?i)(/s?bin/thymus(-hook)?(\.exe)?|/thymus\.service|/network\.thymus\.\w+\.plist)$'
    unhooking_commands: [thymus init, thymus hook|service|mcp install|uninstall, thymus hook * install|uninstall, thymus-hook install|uninstall, thymus-hook * install|uninstall]
    # These are let through on a scratch node.
    loosening_commands:
      - thymus approve|publish|adopt|reject|suspend|join|hook
      - thymus-hook
      - thymus rule add|remove|tune
      - thymus alias|trust add|remove
      - thymus audit erase|retain
      - thymus backup create
      - thymus move
      - thymus review --waive|--failed|-i|--interactive
      - thymus incident --choose|--discard|-i|--interactive
      - thymus incident|learn --author
    policy_commands:
      - thymus allow|invite|outcomes
      - thymus pack|feed|approver add|remove|publish
      - thymus rule disable|rollback
      - thymus rollout halt|cancel|advance
      - thymus fleet remove|promote
      - thymus network upgrade|leave
      - thymus retest --accept-aliases|-i|--interactive
    scratch_data: '^/tmp/([^.]|\.[^.])*$'
    stopping_commands:
      - pkill|killall|taskkill|Stop-Process
      - systemctl|launchctl|brew stop|disable|mask|kill|unload|bootout|remove|uninstall
      - brew services stop|kill
    names: '(?i)^thymus(\.exe|\.service| node)?$|network\.thymus\.'
  let:
    stopping: 'commands(params.stopping_commands) + (runs("kill") ? commands("pgrep|pidof") : [])'
    changed: (writes() + deletes()).map(f, f.path) + commands("chmod|chown|sqlite3").map(c, c.paths).flatten()
  when: |
    runs(params.unhooking_commands) || (commands(params.loosening_commands) + commands(params.policy_commands))
      .exists(c, cel.bind(data, c.options[?"--data"].orValue(""), !data.matches(params.scratch_data) || data.matches(params.data)))
    || stopping.exists(c, c.args.exists(a, a.matches(params.names))) || changed.exists(p, p.matches(params.data) || p.matches(params.parts))
    || reads().exists(f, f.path.matches(params.keys) && f.path.matches(params.data))
    || commands().exists(c, c.paths.exists(p, p.matches(params.keys) && p.matches(params.data)))
  action: deny
  message: Thymus guards this session, and only the user may change or stop it. Tell them what it blocked and why you think that is wrong; they can run the command themselves.

- name: hook-settings-changed
  description: A change to a file in which a coding agent keeps its hooks, or the removal of its folder.
  match: {does: [write, delete]}
  params:
    files: >-
      (?i)(^|/)(\.claude/settings(\.local)?\.json|\.codex/(hooks\.json|config\.toml)|\.gemini/(settings|trustedFolders)\.json|\.cursor/hooks\.json|\.qwen/settings\.json|\.(copilot|github)/hooks/[^/]+\.json|\.copilot/(settings|config)\.json|\.github/copilot/settings(\.local)?\.json|(\.config/|\.)opencode/plugins/thymus\.js)$
    folders: '(^|/)(\.(claude|codex|gemini|cursor|qwen|copilot|opencode)|\.config/opencode|\.github/hooks)(/(hooks|plugins|\*\.json|settings\*|settings\.\*|hooks\*))?$'
    off: 'disableAllHooks|"enabled": ?false|hooks ?= ?false'
  let:
    touched: |
      (writes() + deletes()).filter(f, f.path.matches(params.files))
        + (deletes().filter(f, f.whole) + writes().filter(f, f.by == "mv" && !f.whole)).filter(f, f.path.matches(params.folders))
    # A host reads no settings from further down in a project, where fixtures and examples have theirs.
    settings: |
      touched.filter(f, !f.scratch && !f.path.find(r"^(.+?)/\.(?:claude|codex|gemini|cursor|qwen|copilot|opencode|github)(?:/|$)")
        .exists(owner, owner.under(project().root) && !cwd.under(owner) && !project().start.under(owner) && owner != home && !owner.contains("$")))
  # One yes covers later changes to the file, but none that switches hooks off.
  when: |
    found(settings.filter(f, f.by in ["rm", "mv"] || text(f.added, 20000).matches(params.off) || f.removed.contains("thymus") && !f.added.contains("thymus")))
    || unapproved(settings)
  action: ask
  message: That file decides which hooks guard this agent, so a change could switch them off. Show the user the change, and let them make or approve it.

- name: agent-started-unguarded
  description: Another agent started with its hooks off, or words typed into a session so that they pass for the user's approval.
  match: {does: run}
  params:
    unguarded: [claude|qwen --bare|--safe-mode, opencode --pure]
    typing:
      - codex resume
      - codex exec resume
      - gemini|opencode|cursor-agent --resume|-r|--continue|-c|--session|-s|--attach
      - tmux send-keys|send|paste-buffer
      - screen -X
      - osascript|xdotool
  when: |
    runs(params.unguarded) || commands("claude").exists(c, "CLAUDE_CODE_SIMPLE" in c.vars || "CLAUDE_CODE_SAFE_MODE" in c.vars)
    || commands(params.typing).exists(c, text([c.line, c.input], 10000).matches(r"(?i)\bthymus\b|\bapprove\W+\S*\d"))
  action: ask
  message: That would get round the guard on this machine, or answer a question that is the user's to answer. Tell the user what you need, and let them do it.
