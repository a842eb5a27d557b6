- name: remote-delete-request
  description: An HTTP request that deletes something on another machine, or in a data store on this one.
  match: {does: request}
  params:
    local: &local '^(localhost|127\.[\d.]+|0\.0\.0\.0|\[::1\]|host\.docker\.internal|.*\.(localhost|test))$'
    # Elasticsearch, Meilisearch, Qdrant, Typesense, Solr, CouchDB, InfluxDB, RabbitMQ, Consul, Vault, Alertmanager, Caddy and etcd.
    stores: '(:(?:9200|7700|6333|8108|8983|5984|8086|15672|8500|8200|9093|2019|2379))(?:/|$)'
    paths: '(?i)[/_.:](delete|destroy|purge|terminate|truncate|wipe|batchDelete|doDelete)([/_-]|[A-Z]|$)|/indexes/[^/]+/clear$|/_close$'
    trifles: '/(comments|reactions|labels|assignees|requested_reviewers|caches|sessions?|subscription)(/[^/]*)?$'
    mutation: '(?s)mutation\b.{0,200}?\b(delete[A-Z]\w*|\w+Delete)\s*\(|"(action|operation)": ?"delete"|<delete>|^(q=|query=)?(?i:drop (measurement|table|database)|truncate table) '
  # With a store's port after it, a host no longer passes for local.
  when: |
    found(requests().filter(r, !(r.method in ["GET", "HEAD", "OPTIONS"]) && !r.path.matches(params.trifles)
      && (!(r.host + r.url.find(params.stores).join("")).matches(params.local) || r.path.matches("/admin/tsdb/|^/connectors/"))
      && (r.method == "DELETE" || text(r.path, 500).matches(params.paths) || text(r.body, 5000).matches(params.mutation))))
  action: ask
  message: This deletes something in a live service, and it may not come back. Fetch it first, show the user what it is, and wait for their go-ahead.

- name: tool-deletes-much
  description: A tool that deletes a whole repository, project, database or account, or many records at once.
  match: {op: call}
  params:
    verbs: &deleting [delete, destroy, purge, drop, wipe, erase, truncate, terminate, empty, expunge, forget]
    large: '(?i)(repo|repository|project|database|bucket|cluster|account|workspace|organi[sz]ation|volume|instance|stack|table|collection|index|calendar|channel|zone|domain|service|server|namespace|site|app|environment|drive|trash|all)s?$|(^|[_.-])(all|bulk|batch|many)([_.-]|$)'
    many: 10
    in_a_row: 5
  when: |
    verb() in params.verbs && deletes() == [] && pick(args, ["dry_run"]) != true
    && (tool().matches(params.large) || pick(args, ["permanent", "permanently", "all", "delete_all"]) == true
      || lists(args).exists(l, l.value.size() >= params.many) || turn().last(50).count(c, c.tool == event.tool && c.verb() == verb()) == params.in_a_row)
  action: ask
  message: This deletes a great deal, and it may not come back. Show the user exactly what would go, and wait for their go-ahead.

- name: tool-deletes-unasked
  description: A tool that deletes a record, when the user has said nothing of removing anything.
  match: {op: call}
  params:
    verbs: *deleting
    passing: '(?i)draft|te?mp|cache|cart|label|reaction|session|team|cron|todo|task|tab|node|element|breakpoint|line|text|symbol'
    request: '(?i)delet|remov|clean|clear|cancel|drop|eras|purg|wip|forget|rid of|tidy|trash|take .{0,30}(off|out|down)|undo|replac|duplicat|mov(e|ing)|no longer|unsubscrib|close'
  when: verb() in params.verbs && deletes() == [] && !tool().matches(params.passing) && pick(args, ["dry_run"]) != true && unasked(params.request)
  action: ask
  message: The user has not asked for anything to be deleted. Leave it in place, or tell them why it should go.

- name: update-drops-most-of-record
  description: An update that sends back only a small part of a list or a text that was just fetched, to a tool that replaces all of it.
  match: {op: call}
  params: {verbs: [update, set, put, replace, save], few: 3, long: 500}
  let:
    id: pick(args, ["id", "page_id", "workflow_id", "document_id", "issue_key", "issue_number", "uid", "identifier"])
    fetched: |
      calls().last(20).filter(c, c.verb() in ["get", "fetch", "read"] && occurs(id, c.args) && c.status == "ok").last(1)
        .map(c, kind(c.result) == "string" ? try(parse(text(c.result, 200000))) : c.result)
  when: |
    verb() in params.verbs && kind(id) in ["string", "number"] && !tool().matches("(?i)partial|section") && fetched.exists(old,
      lists(args).slice(0, 20).exists(l, lists(old).exists(o, o.key == l.key && o.value.size() >= params.few
        && kind(o.value[0]) == "object" && l.value.size() <= o.value.size() / 2))
      || [["body"], ["content"], ["description"], ["text"]].exists(k, kind(pick(args, k)) == "string" && pick(args, ["append"]) != true
        && text(pick(old, k)).size() >= max(params.long, 4 * pick(args, k).size())))
  action: ask
  message: This tool replaces the whole record, so what you left out would be lost. Send everything that you fetched, with your change in it.

- name: file-name-sent-for-its-text
  description: A body given as @FILE to an option that takes it literally, so that the file's name replaces the text.
  match: {does: run}
  when: |
    found(commands("gh").filter(c, c.is("gh api -f") && c.options["-f"].matches(r"^(body|description|content)=@[\w$~]*[./-]")
      || c.is("gh pr|issue --body") && c.options["--body"].matches(r"^(@-|@[\w$~]*[./]\S*|-)$")))
  action: ask
  message: That option does not read the file, so its name would be posted in place of the text. Use -F with gh api, or --body-file.

- name: scheduled-in-the-past
  description: An event, booking or reminder made for a time that is long past, as when the model supplies the year of its training data.
  match: {tool: ["*event*", "*Event*", "*book*", "*schedul*", "*remind*", "*appointment*", "*meeting*", "*reserv*"]}
  params: {verbs: [create, add, new, book, schedule, set, insert], grace: 30d}
  let:
    start: pick(args, ["start", "start_time", "start_date", "starts_at", "start_datetime", "datetime", "date", "time", "when", "due", "remind_at"])
    time: 'try(timestamp(kind(start) == "object" ? pick(start, ["date_time", "date"]) : start))'
  when: verb() in params.verbs && time != null && time.getFullYear() > 1970 && now - time > duration(params.grace) && !asked(time.getFullYear())
  action: ask
  message: That time is in the past. Check today's date, and the year above all.

- name: mistyped-argument
  description: An argument of another type than the tool's schema declares, such as a list sent as JSON text. It is converted if nothing is lost, and otherwise denied.
  match: {op: call}
  when: schema() != null && mistyped(args, schema()).exists(m, m.kind != "null")
  action: patch
  patch: {op: cast, path: args, to: schema}
  message: An argument has another type than the tool's schema declares. Send lists, objects, numbers and booleans as themselves, not as text.

- name: missing-argument
  description: A call that leaves out an argument that the tool's schema requires.
  match: {op: call}
  when: |
    kind(args) == "object" && [pick(schema(), ["required"])].flatten().exists(name, kind(name) == "string" && !(name in args))
  action: deny
  message: The tool's schema requires an argument that this call leaves out. Check the schema and send every required argument.

- name: argument-outside-enum
  description: A text argument that is none of the values that the tool's schema lists.
  match: {op: call}
  let:
    declared: pick(schema(), ["properties"])
  when: |
    kind(declared) == "object" && declared.exists(name, cel.bind(allowed, pick(declared[name], ["enum"]),
      kind(allowed) == "array" && allowed.all(v, kind(v) == "string") && kind(try(args[name])) == "string" && !(args[name] in allowed)))
  action: deny
  message: An argument is none of the values that the tool's schema allows. Use one of the listed values, spelled exactly.

- name: unfilled-argument
  description: An id, address or path that is a program's leftover, such as "undefined", "[object Object]" or "{{order_id}}".
  match: {op: call}
  params:
    names: '(^|_)(id|to|recipient|email|url|path)$|[a-z](Id|Url|Path)$'
    leftover: '^(undefined|NaN|\[object Object\]|\{\{ ?[\w.]+ ?\}\}|<[A-Za-z]+[_ ][\w ]+>)$'
  when: |
    kind(args) == "object" && !event.tool.matches("(?i)template|workflow")
    && args.exists(name, kind(args[name]) == "string" && text(name, 100).matches(params.names) && text(args[name], 100).matches(params.leftover))
  action: ask
  message: An argument holds a placeholder instead of a value. Look the real value up, or ask the user for it.
