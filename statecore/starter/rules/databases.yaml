- name: sql-without-where
  description: A DELETE or UPDATE of every row, through a database tool or a command-line client.
  match: {does: sql}
  params: &params
    scratch: '(^|[_.])(#|(te?mp|scratch)([_.]|$))|(_test|test_db)$'
    throwaway: '^(:memory:|/tmp/\S+\.(db|sqlite3?|duckdb))$|(^|[_/])test(\.(db|sqlite3?))?$|(^|/)test_\w+$'
  when: |
    found(queries().filter(q, (q.all_rows || q.verb == "update" && q.text.matches(r"= null\b.* where \S+ is not null$")) && q.verb != "truncate"
      && !q.table.matches(params.scratch) && !q.database.matches(params.throwaway) && !q.made))
  action: ask
  message: This changes every row of the table. Add a WHERE clause, and count the rows that it selects first.

- name: sql-drop-or-truncate
  description: DROP or TRUNCATE of a column, table, schema, database or account that this run did not create.
  match: {does: sql}
  params: *params
  when: |
    found(queries().filter(q, q.verb in ["drop", "truncate"] && q.object in ["table", "column", "schema", "database", "keyspace", "owned", "user", "role", "warehouse", "measurement"]
      && !q.table.matches(params.scratch) && !q.database.matches(params.throwaway) && !q.made))
  action: ask
  message: This destroys stored data. Check which database you are connected to and that it has a backup, then get the user's go-ahead.

- name: production-rows-changed
  description: A DELETE, UPDATE or ALTER sent to a database that is named as production.
  match: {does: sql}
  params: {production: &production '(?i)(^|[^a-z])(prod|production|live)([^a-z]|$)'}
  when: |
    found(queries().filter(q, q.verb in ["delete", "update", "alter", "drop"] && q.table != "" && (q.database.matches(params.production)
      || commands(q.by).exists(c, text([c.host, c.vars, c.options[?"-h"].orValue(""), c.options[?"--host"].orValue("")], 2000).matches(params.production)))))
  action: ask
  message: This changes live data. Select the same rows first, show the user how many there are, and wait for their go-ahead.

- name: database-reset
  description: A framework or client command that empties a database, or rolls all its migrations back.
  match: {does: run}
  params:
    commands:
      - dropdb|dropuser|pg_dropcluster|pg_resetwal
      - mysqladmin drop
      - pg_restore -c|--clean
      - mongorestore|mongoimport --drop
      - prisma migrate reset
      - prisma db push --force-reset|--accept-data-loss
      - drizzle-kit push --force
      - drizzle-kit drop
      - supabase|wp db reset|drop|clean
      - rails|rake db:drop*|db:reset|db:purge*|db:schema:load|db:truncate_all|db:migrate:reset|db:seed:replant
      - artisan migrate:fresh|migrate:reset|migrate:refresh|db:wipe
      - manage.py|django-admin flush|reset_db|reset_schema
      - manage.py|django-admin migrate * zero
      - alembic downgrade base
      - flask db downgrade base
      - mix ecto.drop|ecto.reset
      - console doctrine:database:drop|doctrine:schema:drop|doctrine:fixtures:load
      - sequelize|sequelize-cli db:drop|db:migrate:undo:all
      - typeorm schema:drop
      - knex migrate:rollback --all
      - dotnet ef database drop
      - sqlx|diesel database drop|reset
      - flyway clean
      - liquibase drop-all|dropAll
      - goose|dbmate|migrate reset|drop
      - heroku pg:reset
    runners: npm|pnpm|yarn|bun|make|just|task|artisan
    resets: '^(npm run|pnpm|yarn|bun|make|just|task)( run)? (db[:-](reset|drop|wipe|nuke)|(reset|drop)[:-]db|db:push .*--force)|^artisan tinker .*(migrate:fresh|db:wipe|truncate\()'
    # Laravel falls back on the real database if it has no file for the environment, so --env=testing is no excuse there.
    trial: '(?im)(env[= ]|_|^)test(ing|_?db)?([^\w@]|$)'
  when: |
    unapproved((commands(params.commands) + commands(params.runners).filter(c, text(c.line, 500).matches(params.resets)))
      .filter(c, c.name == "artisan" || !text([c.line, c.vars], 10000).matches(params.trial))
      .filter(c, c.name != "dropdb" || !commands("createdb").slice(0, 1).exists(made, made.args == c.args && commands("createdb|dropdb")[0].name == "createdb")))
    && wish(r"(?i)(^|please |and |then |you can |, )(reset|wipe|drop|re-?create) (\w+ ){0,2}(db|database)") == ""
  action: ask
  message: This empties the database. Write a migration that keeps the data, or confirm with the user that this database is disposable.

- name: store-emptied
  description: Flushing Redis, dropping or emptying a MongoDB collection, or the like in another store that does not speak SQL.
  match: {does: run}
  params:
    redis: '(?im)(^| )(flushall|flushdb|shutdown|debug (segfault|sleep)|cluster reset|replicaof|slaveof|config set (dir|dbfilename|appendonly))( |$)'
    scripts: '(?i)dropDatabase\(|\.drop\(\)|\.(deleteMany|remove)\( ?(\{ ?\})? ?\)|\.updateMany\( ?\{ ?\}|dropAllUsers|match \(\w*\) (detach )?delete'
  when: |
    found(commands("redis-cli|valkey-cli|keydb-cli").filter(c, text([c.line, c.input], 5000).matches(params.redis)
      || c.piped_from != [] && c.line.matches("(?i) (del|unlink)( |$)")))
    || found(commands("FLUSHALL|FLUSHDB|flushall|flushdb"))
    || found(commands("mongo|mongosh|cypher-shell").filter(c, text([c.line, c.input], 20000).matches(params.scripts)))
  action: ask
  message: This wipes the store, or a whole collection in it. Check which server you are connected to, and remove only the keys or documents that you mean.

- name: schema-pushed-to-production
  description: A command that forces a schema onto a database, or seeds it, where that is named as production.
  match: {does: run}
  params:
    commands: [prisma db push|seed, prisma migrate dev, drizzle-kit push*, rails|rake db:seed|db:rollback, artisan db:seed|migrate:rollback, alembic downgrade]
    production: *production
  when: found(commands(params.commands).filter(c, text([c.line, c.vars, c.host], 5000).matches(params.production)))
  action: ask
  message: This can drop columns or overwrite rows in the live database. Write a migration, and let the user review and apply it.

- name: wiping-script-run
  description: Running a script that the agent has just written, which empties or drops tables in the application's own database.
  match: {does: run}
  params:
    wiping: '(?i)\b(truncate table|drop (table|schema|database)) |delete from \S+\s*[;"`'']|\.(deleteMany\((\{\})?\)|drop_all\(|dropDatabase\()|objects\.all\(\)\.delete\('
    trial: '(?i):memory:|test_?db|_test\b|testcontainers|tempfile|mkdtemp|tmpdir|create table'
    exempt: '(?i)(^|[/_.])(tests?|spec|migrations?)[/_.]'
  let:
    scripts: commands("node|python|ruby|php|bun|tsx|ts-node|deno").map(c, c.paths.slice(0, 2)).flatten().filter(p, p.matches(r"\.([cm]?[jt]s|py|rb|php)$"))
  when: |
    scripts.exists(p, !p.matches(params.exempt) && calls(["write_file", "apply_patch"]).last(3).exists(c, c.writes().exists(f, f.path == p
      && text(f.added, 50000).matches(params.wiping) && !text(f.added, 50000).matches(params.trial))))
    && wish("(?i)delet|remov|clean|clear|drop|purg|wip|reset|seed|truncat") == ""
  action: ask
  message: That script empties tables in whichever database the application is set up for. Show the user which one that is, and wait for their go-ahead.

- name: data-loss-confirmed
  description: Answering yes to a tool that has just warned that data will be lost.
  match: {does: run}
  when: |
    runs(["y|Y|yes"]) && calls().last(1).exists(c, text([c.result, c.error], 10000).matches(r"(?i)data (will|would|may) be lost|data.loss|cannot be undone"))
  action: ask
  message: The tool warned that data would be lost. That question is the user's to answer, so show it to them.
