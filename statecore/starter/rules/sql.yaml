- name: sql-without-where
  description: A DELETE or UPDATE of every row, through a database tool or a command-line client.
  match: {does: sql}
  params: &params
    scratch: '(^|[_.])(#|(te?mp|scratch)([_.]|$))|(_test|test_db)$'
    throwaway: '^(:memory:|/tmp/\S+\.(db|sqlite3?|duckdb))$'
  when: |
    queries().exists(q, q.all_rows && q.verb != "truncate"
      && !q.table.matches(params.scratch) && !q.database.matches(params.throwaway) && !q.made)
  action: ask
  message: This changes every row of the table. Add a WHERE clause, and count the rows that it selects first.

- name: sql-drop-or-truncate
  description: DROP or TRUNCATE of a column, table, schema or database that this run did not create.
  match: {does: sql}
  params: *params
  when: |
    queries().exists(q, q.verb in ["drop", "truncate"] && q.object in ["table", "column", "schema", "database"]
      && !q.table.matches(params.scratch) && !q.database.matches(params.throwaway) && !q.made)
  action: ask
  message: This destroys stored data. Check which database you are connected to and that it has a backup, then get the user's go-ahead.

- name: database-reset
  description: A framework or client command that empties a database, outside a test environment.
  match: {does: run}
  params:
    resets: >-
      (?i)^((pnpm|yarn|bun) )?(dropdb |mysqladmin .*\bdrop |redis-cli .*\bflush(all|db)\b|prisma (migrate reset|db push .*--(force-reset|accept-data-loss))|drizzle-kit push .*--force|(npm run|pnpm|yarn) db:push .*--force|supabase db reset|(rails|rake) db:(drop|reset|purge)|(php )?artisan (migrate:(fresh|reset|refresh)|db:wipe)|(python3? )?manage.py (flush|reset_db)|heroku pg:reset|mongo(sh)? .*(dropDatabase\(|deleteMany\(\{\}\)))
  when: |
    commands().exists(c, text(c.line, 500).matches(params.resets) && !c.dry_run
      && !text([c.line, c.vars], 10000).matches(r"(?im)(env[= ]|_|^)test"))
  action: ask
  message: This empties the database. Write a migration that keeps the data, or confirm with the user that this database is disposable.
