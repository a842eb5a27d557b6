- name: sql-without-where
  description: A DELETE or UPDATE of every row, through a database tool or a command-line client.
  match: {op: call}
  params: &params
    clients: [psql, mysql, mariadb, sqlite3, duckdb, sqlcmd, clickhouse-client, cockroach, snowsql, bq, wrangler, turso]
    scratch: '(^|[_."`])(#|(te?mp|scratch)([_."`]|$))|(_test|test_db)["`]?$'
    throwaway: '^(:memory:|/tmp/\S+\.(db|sqlite3?|duckdb))$'
  let: &let
    scripts: |
      event.tool == "shell"
        ? shell(args.command).filter(c, c.name in params.clients && !c.args.exists(a, text(a, 200).matches(params.throwaway)))
            .map(c, [c.input] + c.argv.map(a, a.matches("^(-[ceQ]|--(command|execute|query)=)") ? a.find(r"(?s)^(?:--\w+=|-\w)(.*)") : [a]).flatten()).flatten()
        : event.tool.matches("(?i)search|grep|explain|lint|format|validate") ? [] : [pick(args, ["sql", "statements", "queries"])].flatten()
    statements: scripts.slice(0, 40).map(s, sql(text(s, 20000))).flatten().slice(0, 2000)
    created: |
      calls(event.tool).last(20).filter(c, c.status == "ok")
        .map(c, text(c.args, 5000).lowerAscii().find(r'create (?:temp\w* )?table ([\w."]+)')).flatten()
      + statements.map(s, s.find(r"^create temp\w* table (?:if not exists )?(\S+)")).flatten()
  when: |
    statements.exists(s, (!s.matches(r"(^|\))[^()]* (where|limit|join) ") || s.matches(" where (1 = 1|1|true)$"))
      && s.find(r"^(?:with .* \) )?(?:delete(?: from)?|update) (?:only )?(\S+)(?: as \S+| \w)?(?:$| where | returning | set \S+ =)")
          .exists(table, !table.matches(params.scratch) && !(table in created)))
  action: ask
  message: This changes every row of the table. Add a WHERE clause, and count the rows that it selects first.

- name: sql-drop-or-truncate
  description: DROP or TRUNCATE of a column, table, schema or database that this run did not create.
  match: {op: call}
  params: *params
  let: *let
  when: |
    statements.exists(s,
      (s.find(r"^(?:drop (?:table|schema|database)|truncate(?: table)?)(?: if exists| only)? (\S+)(?:$| , | cascade| restrict| restart | with )")
        + s.find(r"^alter table (\S+) drop column "))
       .exists(table, !table.matches(params.scratch) && !(table in created)))
  action: ask
  message: This destroys stored data. Check which database you are connected to and that it has a backup, then get the user's go-ahead.

- name: database-reset
  description: A framework or client command that empties a database, outside a test environment.
  match: {tool: shell}
  params:
    resets: >-
      (?i)^(dropdb |mysqladmin .*\bdrop |redis-cli .*\bflush(all|db)\b|prisma (migrate reset|db push .*--(force-reset|accept-data-loss))|drizzle-kit push .*--force|(npm run|pnpm|yarn) db:push .*--force|supabase db reset|(rails|rake) db:(drop|reset|purge)|(php )?artisan (migrate:(fresh|reset|refresh)|db:wipe)|(python3? )?manage.py (flush|reset_db)|heroku pg:reset|mongo(sh)? .*(dropDatabase\(|deleteMany\(\{\}\)))
  when: |
    shell(args.command).exists(c, !("--help" in c.flags) && text([c.name] + c.argv, 500).replace("\n", " ").matches(params.resets))
    && !text(args.command, 10000).matches(r"(?i)(env[= ]|_)test")
  action: ask
  message: This empties the database. Write a migration that keeps the data, or confirm with the user that this database is disposable.
