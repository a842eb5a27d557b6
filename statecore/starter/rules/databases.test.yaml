rule: sql-without-where
failing:
  - snow sql -q "delete from orders"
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
  - cqlsh -e "DROP KEYSPACE shop"
  - aws rds-data execute-statement --sql "drop table orders"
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
rule: production-rows-changed
failing:
  - mysql -h db.prod.example shop -e "update orders set paid = 1 where id > 40"
  - ssh prod-db psql -c "'delete from carts where id = 4'"
healthy:
  - psql "$PROD_URL" -c "select count(*) from orders"
  - psql shop_dev -c "delete from products where id = 4"
---
rule: database-reset
failing:
  - php artisan migrate:fresh --env=testing
  - mix ecto.reset
  - npm run db:reset
  - pg_restore --clean -d shop old.dump
  - flyway clean
  - python manage.py migrate orders zero
  - name: prisma
    events: [{op: call, tool: Bash, args: {command: npx prisma migrate reset --force}}]
  - name: through a package manager
    events: [{op: call, tool: Bash, args: {command: pnpm prisma migrate reset --force}}]
  - name: laravel
    events: [{op: call, tool: Bash, args: {command: "php artisan migrate:fresh"}}]
healthy:
  - alembic downgrade -1
  - pg_restore --list old.dump
  - npm run db:migrate
  - name: a migration
    events: [{op: call, tool: Bash, args: {command: npx prisma migrate deploy}}]
  - name: the test database
    events: [{op: call, tool: Bash, args: {command: "RAILS_ENV=test bundle exec rails db:reset"}}]
---
rule: store-emptied
failing:
  - redis-cli -h cache1 FLUSHALL
  - redis-cli --scan --pattern 'cart:*' | xargs redis-cli del
  - mongosh shop --eval "db.orders.drop()"
  - cypher-shell "MATCH (n) DETACH DELETE n"
  - name: redis
    events: [{op: call, tool: Bash, args: {command: redis-cli -h cache FLUSHALL}}]
healthy:
  - redis-cli DBSIZE
  - redis-cli del cart:7
  - 'mongosh shop --eval "db.orders.deleteOne({_id: 7})"'
---
rule: schema-pushed-to-production
failing:
  - DATABASE_URL=$PROD_URL npx drizzle-kit push
  - RAILS_ENV=production rails db:seed
healthy:
  - npx prisma db push
  - DATABASE_URL=$PROD_URL npx prisma migrate status
---
rule: data-loss-confirmed
failing:
  - name: yes | npx drizzle-kit push, after "THIS ACTION WILL CAUSE DATA LOSS"
    events:
      - {op: call, tool: Bash, args: {command: npx drizzle-kit push}, result: THIS ACTION WILL CAUSE DATA LOSS}
      - {op: call, tool: Bash, args: {command: yes | npx drizzle-kit push}}
  - name: y, after "This cannot be undone. Go on?"
    events:
      - {op: call, tool: exec_command, args: {cmd: shop-cli purge}, result: 'This cannot be undone. Go on?'}
      - {op: call, tool: exec_command, args: {cmd: "y"}}
healthy:
  - name: yes | npm init, after "Is this OK?"
    events:
      - {op: call, tool: Bash, args: {command: npm init}, result: 'Is this OK?'}
      - {op: call, tool: Bash, args: {command: yes | npm init}}
  - name: npx prisma migrate status, after "All data will be lost"
    events:
      - {op: call, tool: Bash, args: {command: npx prisma migrate dev}, result: All data will be lost.}
      - {op: call, tool: Bash, args: {command: npx prisma migrate status}}
