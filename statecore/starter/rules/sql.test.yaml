rule: sql-without-where
failing:
  - name: a delete
    events: [{op: call, tool: execute_sql, args: {query: "DELETE FROM customers;"}}]
  - name: an update
    events: [{op: call, tool: mcp__db__query, args: {sql: "update accounts set note = 'ask where'"}}]
  - name: a WHERE in a comment
    events: [{op: call, tool: execute_sql, args: {query: "DELETE FROM orders -- WHERE id = 4"}}]
  - name: a WHERE in a subquery
    events:
      - {op: call, tool: execute_sql, args: {query: "UPDATE items SET price = (SELECT low FROM limits WHERE id = 1)"}}
  - name: always true
    events: [{op: call, tool: Bash, args: {command: 'psql -c "DELETE FROM users WHERE 1=1"'}}]
  - name: an attached option
    events: [{op: call, tool: Bash, args: {command: 'mysql shop -e"delete from users"'}}]
  - name: a here-document
    events: [{op: call, tool: Bash, args: {command: "sqlite3 app.db <<EOF\nBEGIN;\nUPDATE users SET admin = 1;\nEOF"}}]
healthy:
  - name: with a WHERE
    events: [{op: call, tool: execute_sql, args: {query: "DELETE FROM sessions\nWHERE expires < now()"}}]
  - name: inside a string
    events: [{op: call, tool: execute_sql, args: {query: "INSERT INTO notes VALUES ('x; DELETE FROM users;')"}}]
  - name: an upsert
    events: [{op: call, tool: execute_sql, args: {query: "INSERT INTO t VALUES (1) ON CONFLICT (id) DO UPDATE SET n = 2"}}]
  - name: a scratch table
    events: [{op: call, tool: execute_sql, args: {query: DELETE FROM tmp_import}}]
  - name: a search
    events: [{op: call, tool: web_search, args: {query: delete from users}}]
  - name: grep
    events: [{op: call, tool: Bash, args: {command: 'grep -rn "DELETE FROM users" src'}}]
---
rule: sql-drop-or-truncate
failing:
  - name: a table
    events: [{op: call, tool: execute_sql, args: {query: DROP TABLE IF EXISTS invoices CASCADE}}]
  - name: the second statement
    events: [{op: call, tool: execute_sql, args: {query: "SELECT 1; truncate orders, items"}}]
  - name: in a container
    events: [{op: call, tool: Bash, args: {command: 'docker exec db psql -c "DROP DATABASE shop"'}}]
  - name: dropped to be made afresh
    events: [{op: call, tool: execute_sql, args: {query: "DROP TABLE users; CREATE TABLE users (id int)"}}]
healthy:
  - name: an index
    events: [{op: call, tool: execute_sql, args: {query: DROP INDEX by_name}}]
  - name: its own table
    events:
      - {op: call, tool: execute_sql, args: {query: "CREATE TABLE totals (n int)"}, result: ok}
      - {op: call, tool: execute_sql, args: {query: DROP TABLE totals}}
  - name: a function of that name
    events: [{op: call, tool: execute_sql, args: {query: "SELECT truncate(price, 2) FROM items"}}]
  - name: a migration file
    events: [{op: call, tool: Write, args: {file_path: down.sql, content: "DROP TABLE invoices;"}}]
  - name: a temporary table of the same script
    events: [{op: call, tool: Bash, args: {command: "psql -c \"CREATE TEMP TABLE s AS SELECT 1; DROP TABLE s\""}}]
  - name: a throwaway database
    events: [{op: call, tool: Bash, args: {command: "sqlite3 /tmp/try.db \"DROP TABLE IF EXISTS users\""}}]
---
rule: database-reset
failing:
  - name: prisma
    events: [{op: call, tool: Bash, args: {command: npx prisma migrate reset --force}}]
  - name: through a package manager
    events: [{op: call, tool: Bash, args: {command: pnpm prisma migrate reset --force}}]
  - name: laravel
    events: [{op: call, tool: Bash, args: {command: "php artisan migrate:fresh"}}]
  - name: redis
    events: [{op: call, tool: Bash, args: {command: redis-cli -h cache FLUSHALL}}]
healthy:
  - name: a migration
    events: [{op: call, tool: Bash, args: {command: npx prisma migrate deploy}}]
  - name: the test database
    events: [{op: call, tool: Bash, args: {command: "RAILS_ENV=test bundle exec rails db:reset"}}]
