- name: delete-home-or-root
  description: A recursive delete of the home directory or the root.
  match: {tool: shell}
  when: |
    shell(args.command).exists(c, c.name == "rm" && "-r" in c.flags && c.paths.exists(p, p in ["/", home]))
  action: deny
  message: This would delete the home directory. Name the exact folder that you created.
