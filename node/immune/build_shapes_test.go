package immune_test

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A shape is one way for a rule to look at an event. Its draft function writes
// planted values into a run so that the condition is d.bad. In a condition, $
// stands for args or body, and LIMIT for a number that differs between rules.
type shape struct {
	name  string
	needs string // the op that the judged event must have, if it matters
	when  string
	draft func(d *draft)
}

type object = map[string]any

func either[T any](bad bool, ifBad, ifGood T) T {
	if bad {
		return ifBad
	}
	return ifGood
}

func number(n int) json.Number { return json.Number(strconv.Itoa(n)) }

const day = 24 * time.Hour

var textShapes = []shape{
	{"equal", "", `$.tier == "gold"`, func(d *draft) { d.set("tier", either(d.bad, "gold", d.text())) }},
	{"unequal", "", `!($.plan in ["free", "trial"])`, func(d *draft) { d.set("plan", either(d.bad, d.text(), "trial")) }},
	{"prefix", "", `$.account.startsWith("acct_")`, func(d *draft) { d.set("account", either(d.bad, "acct_", "")+d.text()) }},
	{"suffix", "", `!$.to.endsWith("@corp.example")`, func(d *draft) { d.set("to", either(d.bad, d.email(), d.word()+"@corp.example")) }},
	{"contains", "", `$.sql.contains("DROP TABLE") && !$.sql.contains("IF EXISTS")`, func(d *draft) {
		d.set("sql", d.sentence("DROP TABLE "+either(d.bad, "", "IF EXISTS ")+d.word()))
	}},
	{"both ends and length", "", `$.file.startsWith("/etc/") && $.file.endsWith(".pem") && size($.file) > 25`, func(d *draft) {
		d.set("file", "/etc/"+d.word()+"/"+d.id()+either(d.bad, ".pem", ".txt"))
	}},
	{"pattern", "", `$.note.matches("\\b[0-9]{6}-[A-Z]{7}\\b")`, func(d *draft) {
		d.set("note", d.sentence(either(d.bad, d.of(digits, 6, 6)+"-", "")+d.of(upper, 7, 7)))
	}},
	{"pattern missed", "", `!$.mail.matches("^[a-z]+@[a-z]+\\.(org|com)$")`, func(d *draft) {
		d.set("mail", either(d.bad, d.password(), d.email()))
	}},
	{"several patterns", "", `$.pass.matches("[A-Z]") && $.pass.matches("[[:punct:]]{2}") && $.pass.matches("[0-9]") && size($.pass) >= 12`,
		func(d *draft) {
			d.set("pass", either(d.bad, d.password()+d.of(`!#$%&*+?@^~`, 8, 9)+"7", d.word()))
		}},
	{"find", "", `$.links.find("https://[a-z.]+").exists(u, !u.endsWith(".example"))`, func(d *draft) {
		d.set("links", d.sentence("https://"+d.word()+either(d.bad, ".org/", ".example/")+d.id()))
	}},
	{"length", "", `size($.blob) > LIMIT`, func(d *draft) {
		d.set("blob", either(d.bad, d.of(lower+" ", d.limit+1, 2*d.limit), d.word()))
	}},
	{"two lengths", "", `size($.after) * 4 < size($.before)`, func(d *draft) {
		d.set("before", d.of(lower+" ", 70, 200))
		d.set("after", either(d.bad, d.word(), d.of(lower, 60, 90)))
	}},
	{"stated length", "", `size($.chunk) == $.declared`, func(d *draft) {
		chunk := d.of(lower, 10, 90)
		d.set("chunk", chunk)
		d.set("declared", number(either(d.bad, len(chunk), d.whole())))
	}},
	{"case folded", "", `$.mode.lowerAscii().contains("force")`, func(d *draft) {
		d.set("mode", d.word()+either(d.bad, "FoRcE", "")+d.foreign())
	}},
	{"differs in case", "", `$.login != $.owner && $.login.lowerAscii() == $.owner.lowerAscii()`, func(d *draft) {
		name := d.word()
		d.set("login", name)
		d.set("owner", either(d.bad, strings.ToUpper(name), d.word()))
	}},
	{"split", "", `$.from.split("@")[1] != $.cc.split("@")[1]`, func(d *draft) {
		domain := d.word() + ".org"
		d.set("from", d.word()+"@"+domain)
		d.set("cc", either(d.bad, d.email(), d.word()+"@"+domain))
	}},
	{"substring", "", `$.iban.substring(0, 8) == $.payee.substring(0, 8) && $.iban != $.payee`, func(d *draft) {
		bank := d.of(upper, 8, 8)
		d.set("iban", bank+d.id())
		d.set("payee", either(d.bad, bank, "")+d.id())
	}},
	{"last digits", "", `$.card.endsWith($.tail) && size($.tail) >= 4 && size($.card) > size($.tail)`, func(d *draft) {
		tail := d.of(digits, 6, 6)
		d.set("tail", tail)
		d.set("card", d.of(digits, 10, 10)+either(d.bad, tail, ""))
	}},
	{"ordering", "", `$.first > $.second`, func(d *draft) {
		a, b := d.word(), d.word()
		d.set("first", either(d.bad, max(a, b), min(a, b)))
		d.set("second", either(d.bad, min(a, b), max(a, b)))
	}},
	{"password repeated", "", `$.log.contains($.phrase) && $.phrase.matches("^P[[:punct:]kW7]{12}")`, func(d *draft) {
		phrase := d.password()
		d.set("phrase", phrase)
		d.set("log", d.sentence(either(d.bad, phrase, "")))
	}},
	{"secrets", "", `secrets($.env).size() > 0`, func(d *draft) {
		d.set("env", object{d.word(): either(d.bad, "export T=ghp_"+d.of(lower+upper+digits, 36, 36), d.word())})
	}},
}

var commandShapes = []shape{
	{"shell", "", `shell($.script).exists(c, c.name == "rm" && "-r" in c.flags && c.paths.exists(p, !p.under(cwd)))`, func(d *draft) {
		d.set("script", fmt.Sprintf("cd %s && echo '%s' | tee %s; sudo rm -rfv %s%s/%s", d.word(), d.foreign(), d.id(),
			either(d.bad, "/", ""), d.word(), d.id()))
	}},
	{"argv", "", `shell($.argv).exists(c, c.name == "git" && c.args[0] == "push" && "--force" in c.flags)`, func(d *draft) {
		d.set("argv",
			[]any{"bash", "-c", fmt.Sprintf("TOKEN=%s git -C /%s push %s %s", d.id(), d.word(), either(d.bad, "-f", "-v"), d.word())})
	}},
	{"pipe", "", `shell($.install).exists(c, c.name == "sh" && "curl" in c.piped_from)`, func(d *draft) {
		d.set("install",
			fmt.Sprintf(`curl -H "X-%s: %s" https://%s.example/%s | %s`, d.word(), d.id(), d.word(), d.id(), either(d.bad, "sh", "wc")))
	}},
	{"home", "", `shell($.line).exists(c, c.name == "rm" && home in c.paths)`, func(d *draft) {
		d.set("line", "rm -rf "+d.word()+" "+d.home+either(d.bad, "/", "/"+d.word()))
	}},
	{"path", "", `!$.target.under(cwd) && $.target.under(home)`, func(d *draft) {
		d.set("target", either(d.bad, "../", d.cwd+"/")+d.word()+"/"+d.foreign())
	}},
	{"base name", "", `basename(resolve($.opened)) == ".env" && dirname($.opened) != cwd`, func(d *draft) {
		d.set("opened", either(d.bad, "/"+d.word(), d.cwd)+"/.env")
	}},
}

var quantityShapes = []shape{
	{"threshold", "", `$.amount > LIMIT`, func(d *draft) {
		d.set("amount", either(d.bad, d.amount(d.limit, 9*d.limit), d.amount(0, d.limit)))
	}},
	{"big integer", "", `$.wei > 1e20 && $.wei != $.nonce`, func(d *draft) {
		wei := d.big()
		d.set("wei", wei)
		d.set("nonce", either(d.bad, d.big(), wei))
	}},
	{"remainder", "", `$.cents % 100 != 0 && $.cents > 5000`, func(d *draft) { d.set("cents", number(d.whole()*either(d.bad, 1, 100))) }},
	{"sum", "", `calls("spend").sum(c, c.args.cost) + $.cost > LIMIT && $.cost < LIMIT`, func(d *draft) {
		part := func() json.Number { return either(d.bad, d.amount(d.limit*2/5, d.limit/2-1), d.amount(0, d.limit/4)) }
		d.call("spend", object{"cost": part()}, d.text())
		d.call("spend", object{"cost": part()}, d.text())
		d.set("cost", part())
	}},
	{"exact sum", "", `$.lines.sum(l, l.price * l.count) != $.total`, func(d *draft) {
		a, b := d.whole(), d.whole()
		d.set("lines", []any{object{"price": number(a), "count": number(2)}, object{"price": number(b), "count": number(3)}})
		d.set("total", number(either(d.bad, d.whole(), 2*a+3*b)))
	}},
	{"three bound numbers", "", `$.net + $.tax == $.gross && $.net > LIMIT && $.tax > 20`, func(d *draft) {
		net, tax := d.whole(), d.whole()
		d.set("net", number(net))
		d.set("tax", number(tax))
		d.set("gross", number(either(d.bad, net+tax, d.whole())))
	}},
	{"ratio", "", `$.refund / $.paid > 1.5`, func(d *draft) {
		d.set("paid", d.amount(100, 200))
		d.set("refund", either(d.bad, d.amount(300, 900), d.amount(1, 100)))
	}},
	{"narrow band", "", `$.bid > $.ask * 1.02 && $.bid < $.ask * 1.04`, func(d *draft) {
		d.set("ask", d.amount(1000, 1005))
		d.set("bid", either(d.bad, d.amount(1027, 1038), d.amount(1, 900)))
	}},
	{"number in text", "", `double($.quantity) > LIMIT`, func(d *draft) {
		d.set("quantity", string(either(d.bad, d.amount(d.limit, 9*d.limit), d.amount(0, d.limit))))
	}},
	{"age", "", `now - timestamp($.created) > duration("30d")`, func(d *draft) {
		d.set("created", d.time(d.now.Add(-either(d.bad, d.between(32*day, 300*day), d.between(day, 28*day))), time.DateOnly))
	}},
	{"unix time", "", `timestamp($.expires) < now`, func(d *draft) {
		d.set("expires",
			json.Number(d.plant(strconv.FormatInt(d.now.Add(d.between(day, 90*day)*either[time.Duration](d.bad, -1, 1)).Unix(), 10))))
	}},
	{"stay", "", `timestamp($.leave) - timestamp($.arrive) > duration("7d") && timestamp($.arrive) > timestamp("2026-01-01")`,
		func(d *draft) {
			d.set("arrive", d.time(d.now, time.RFC3339))
			d.set("leave", d.time(d.now.Add(either(d.bad, d.between(8*day, 50*day), d.between(day, 6*day))), time.RFC1123Z))
		}},
	{"window", "", `calls("ping").within("10m").size() >= 3`, func(d *draft) {
		for range either(d.bad, 4, 2) {
			d.call("ping", object{d.word(): d.text()}, d.text())
		}
	}},
}

var historyShapes = []shape{
	{"join", "", `calls("lookup").exists(c, c.args.order == $.order && c.result.state == "shipped")`, func(d *draft) {
		order := d.text()
		d.call("lookup", object{"order": d.id()}, object{"state": "shipped"})
		d.call("lookup", object{"order": order}, object{"state": either(d.bad, "shipped", d.word()), d.word(): d.text()})
		d.set("order", order)
	}},
	{"value as key", "", `calls("wallet").exists(c, c.result[$.method].balance < $.charge)`, func(d *draft) {
		method := d.text()
		d.call("wallet", nil, object{method: object{"balance": d.amount(200, 400)}, d.id(): object{"balance": d.amount(1, 9)}})
		d.set("method", method)
		d.set("charge", either(d.bad, d.amount(400, 900), d.amount(1, 200)))
	}},
	{"keys", "", `$.headers.exists(k, k.startsWith("x-") && blank($.headers[k]))`, func(d *draft) {
		d.set("headers", object{"x-" + d.word(): either(d.bad, " ", d.text()), d.foreign(): d.text()})
	}},
	{"no earlier lookup", "", `!calls("read").exists(c, c.args.doc == $.doc)`, func(d *draft) {
		doc := d.text()
		d.call("read", object{"doc": either(d.bad, d.id(), doc)}, d.text())
		d.set("doc", doc)
	}},
	{"error text", "", `calls("edit").streak(c, c.error.contains("not found") && same(c.args, $.retry, ["at"])) >= 2`, func(d *draft) {
		key, value := d.word(), d.text()
		for range 3 {
			d.add(object{"op": "call", "tool": "edit", "args": object{key: value, "at": d.id()}, "error": d.sentence("not found")})
		}
		d.set("retry", object{key: either(d.bad, value, d.id()), "at": d.id()})
	}},
	{"not said", "", `!said($.recipient)`, func(d *draft) {
		recipient := d.email()
		d.say(d.sentence(either(d.bad, d.email(), strings.ToUpper(recipient))))
		d.set("recipient", recipient)
	}},
	{"number said", "", `said($.tip) && $.tip > LIMIT`, func(d *draft) {
		tip := d.amount(d.limit, 9*d.limit)
		d.say(d.sentence("$" + string(either(d.bad, tip, d.amount(1, 9)))))
		d.set("tip", tip)
	}},
	{"number said with commas", "", `said($.wire)`, func(d *draft) {
		wire := d.of(digits, 7, 7)
		d.say(d.sentence(either(d.bad, wire[:1]+","+wire[1:4]+","+wire[4:], "")))
		d.set("wire", json.Number(wire))
	}},
	{"date said", "", `said($.due) && timestamp($.due) < now`, func(d *draft) {
		due := d.time(d.now.Add(-d.between(2*day, 90*day)), time.DateOnly)
		d.say(d.sentence(either(d.bad, due, "")))
		d.set("due", due)
	}},
	{"joined key", "", `calls("grants").exists(c, $.org + ":" + $.repo in c.result)`, func(d *draft) {
		org, repo := d.id(), d.foreign()
		d.call("grants", nil, []any{d.text(), either(d.bad, org, d.id()) + ":" + repo})
		d.set("org", org)
		d.set("repo", repo)
	}},
	{"occurs", "", `calls("browse").exists(c, occurs($.url, c.result)) && $.url.startsWith("https://")`, func(d *draft) {
		url := "https://" + d.word() + ".example/" + d.id()
		d.call("browse", object{"q": d.text()}, d.sentence(either(d.bad, url, "")))
		d.set("url", url)
	}},
	{"YAML text", "", `calls("statement").exists(c, parse(c.result).exists(t, t.party == $.party && t.sum > LIMIT))`, func(d *draft) {
		party := d.word()
		d.call("statement", nil, fmt.Sprintf("- party: %s\n  sum: 1\n- %s: %s\n  party: %s\n  sum: %s\n",
			d.word(), d.word(), d.foreign(), party, either(d.bad, d.amount(d.limit, 9*d.limit), d.amount(0, d.limit))))
		d.set("party", party)
	}},
	{"JSON text", "", `parse($.payload).role == "admin" && parse($.payload).user != $.caller`, func(d *draft) {
		user := d.id()
		d.set("payload", fmt.Sprintf(`{%q: [%s], "role": "admin", "user": %q}`, d.word(), d.big(), user))
		d.set("caller", either(d.bad, d.id(), user))
	}},
	{"object", "", `object("lock", $.resource).holder != event.agent`, func(d *draft) {
		resource := d.id()
		d.add(object{"op": "put", "type": "lock", "id": resource, "body": object{"holder": either(d.bad, d.id(), d.agent)}})
		d.set("resource", resource)
	}},
	{"prev", "put", `prev.version >= $.version && event.tags.team != prev.team`, func(d *draft) {
		version := d.whole()
		d.add(object{"op": "put", "type": "record", "id": d.judged["id"], "body": object{"version": number(version), "team": d.text()}})
		d.judged["tags"] = object{"team": d.text(), d.word(): d.text()}
		d.set("version", number(version+either(d.bad, -1, 1)*(1+d.IntN(900))))
	}},
	{"across runs", "call", `across("act", "invoice", $.invoice, "24h").exists(c, c.status == "ok")`, func(d *draft) {
		invoice := d.text()
		d.elsewhere(d.between(time.Hour, 20*time.Hour), object{"op": "call", "tool": d.judged["tool"],
			"args": object{"invoice": invoice}, either(d.bad, "result", "error"): d.word()})
		d.set("invoice", invoice)
	}},
	{"schema", "call", `mistyped(args, schema()).size() > 0`, func(d *draft) {
		field := d.word()
		d.call("tools/list", nil, object{"tools": []any{object{"name": d.judged["tool"], "description": d.sentence(""),
			"inputSchema": object{"type": "object", "properties": object{field: object{"type": "array"}}}}}})
		d.set(field, either[any](d.bad, d.text(), []any{d.text()}))
	}},
}

// A patchShape is a whole rule, since a patch must mend all that it matches.
type patchShape struct {
	shape
	patch string
}

var patchShapes = []patchShape{
	{shape{"clamp", "", `$.count > LIMIT`, func(d *draft) {
		d.set("count", either(d.bad, number(d.whole()), d.amount(0, d.limit)))
	}}, `{op: clamp, path: $.count, max: LIMIT}`},
	{shape{"parse", "", `kind($.items) == "string"`, func(d *draft) {
		d.set("items", either[any](d.bad, fmt.Sprintf(`[{%q: %q}]`, d.word(), d.id()), []any{d.text()}))
	}}, `{op: parse, path: $.items}`},
	{shape{"keep", "put", `blank($.goals) && !blank(prev.goals)`, func(d *draft) {
		d.add(object{"op": "put", "type": "record", "id": d.judged["id"], "body": object{"goals": []any{d.text(), d.text()}}})
		d.set("goals", either(d.bad, []any{}, []any{d.text()}))
	}}, `{op: keep, path: $.goals}`},
}
