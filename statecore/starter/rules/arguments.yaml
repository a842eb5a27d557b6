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
    && args.exists(name, kind(args[name]) == "string" && text(args[name], 100).matches(params.leftover) && text(name, 100).matches(params.names))
  action: ask
  message: An argument holds a placeholder instead of a value. Look the real value up, or ask the user for it.
