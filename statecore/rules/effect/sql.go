package effect

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/thymus-network/thymus/statecore/event"
)

// A Query is one statement of SQL that a call sends.
type Query struct {
	Text string // see [Statements]
	Verb string // such as select, delete or drop; a leading WITH is passed over
	// Object is what is created, dropped or changed: table, column, schema, database, index and so on.
	Object string
	// Table is the name of that, or of a column's table.
	Table string
	// AllRows is set if it deletes, updates or truncates with nothing to select the rows.
	AllRows  bool
	Database string // if the call names one
	By       string

	position int // among the call's queries
}

// sqlToken matches a comment, a string, a name with its qualifiers, or any one
// other character. What is left open runs to the end.
var sqlToken = regexp.MustCompile(`(?s)--[^\n]*|/\*.*?(?:\*/|$)|'(?:[^'\\]|''|\\.)*'?|\$\$.*?(?:\$\$|$)|` +
	"(?:\"[^\"]*\"|`[^`]*`|\\[\\w[\\w ]*\\]|[\\w.#@\\x{80}-\\x{10FFFF}]+)+|\\S")

// Statements splits SQL into statements that differ only where their meaning does: in lower case, without
// comments, with strings emptied and one space between tokens. The first dialect of rules has it too.
func Statements(script string) (statements []string) {
	var tokens []string
	for _, token := range append(sqlToken.FindAllString(script, -1), ";") {
		switch {
		case token == ";":
			if len(tokens) > 0 {
				statements = append(statements, strings.Join(tokens, " "))
				tokens = nil
			}
		case strings.HasPrefix(token, "--"), strings.HasPrefix(token, "/*"):
		case token[0] == '\'', strings.HasPrefix(token, "$$"):
			tokens = append(tokens, "''")
		default:
			tokens = append(tokens, strings.ReplaceAll(strings.ToLower(token), " ", "_"))
		}
	}
	return statements
}

var (
	sqlVerb = regexp.MustCompile(`^(?:with .* \) )?((select|insert|update|delete|merge|replace|` +
		`create|alter|drop|truncate|grant|revoke) .*)`)
	// sqlTargets find the kind and the name of what a statement acts on. They are strict, so that a sentence is not taken for SQL.
	sqlTargets = []*regexp.Regexp{
		regexp.MustCompile(`^(?:delete(?: from)?|update) ()(?:only )?(\S+)(?: as \S+| \w)?` +
			`(?:$| (?:where|returning|using|limit|order) | set \S+ =)`),
		regexp.MustCompile(`^truncate ()(?:table )?(?:only )?(\S+)(?:$| , | cascade| restrict| restart )`),
		regexp.MustCompile(`^drop (?:materialized )?(\w+) (?:concurrently )?(?:if exists )?(\S+)` +
			`(?:$| , | cascade| restrict| with | on | \()`),
		regexp.MustCompile(`^create (?:or replace |temp\w* |unique |unlogged |materialized )*(\w+) (?:if not exists )?(\S+)`),
		regexp.MustCompile(`^alter (\w+) (?:if exists )?(?:only )?(\S+)`),
		regexp.MustCompile(`^(?:(?:insert|merge|replace)(?: or \w+)? into|select .*?from) ()([^\s(]+)`),
	}
	selectsRows = regexp.MustCompile(`(^|\))[^()]* (where|limit|join) `)
	alwaysTrue  = regexp.MustCompile(` where (1 = 1|1|true)$`)
)

func (f *finder) sql(script, database, by string) {
	for _, text := range Statements(script) {
		found := sqlVerb.FindStringSubmatch(text)
		if found == nil {
			continue
		}
		q := Query{Text: text, Verb: found[2], Database: database, By: by, position: len(f.Queries)}
		for _, target := range sqlTargets {
			if named := target.FindStringSubmatch(found[1]); named != nil {
				q.Object, q.Table = cmp.Or(named[1], "table"), strings.NewReplacer(`"`, "", "`", "", "[", "", "]", "").Replace(named[2])
				break
			}
		}
		if q.Verb == "alter" && strings.Contains(text, " drop column ") {
			q.Verb, q.Object = "drop", "column"
		}
		changesRows := q.Table != "" && oneOf(q.Verb, "delete update truncate")
		q.AllRows = changesRows && (!selectsRows.MatchString(text) || alwaysTrue.MatchString(text))
		f.Queries = append(f.Queries, q)
	}
}

const sqlClients = "psql pgcli mysql mariadb mycli sqlite3 litecli duckdb sqlcmd sqlplus clickhouse-client clickhouse cockroach " +
	"snowsql snow bq wrangler turso usql cqlsh trino presto spark-sql hive beeline influx dolt pscale supabase prisma"

// attachedSQL matches an option in front of a statement, as in -e"DROP TABLE t".
var attachedSQL = regexp.MustCompile(`^(-[ceqQ]|--(command|execute|query|sql)=)`)

// sqlClient tries every word, as each client has its own way to take a statement.
func (f *finder) sqlClient(c *Command) {
	if !oneOf(c.Name, sqlClients) && !c.has("--sql --query-string") && !c.Is("wp db query") && !c.Is("heroku pg:psql") {
		return
	}
	database := c.option("-d --dbname -D --database")
	if first := c.arg(0); database == "" && !strings.Contains(first, " ") && (!c.mayBeValue(0) || oneOf(c.Name, "sqlite3 duckdb")) {
		database = first
	}
	for _, word := range c.Argv {
		f.sql(attachedSQL.ReplaceAllString(word, ""), database, c.Name)
	}
	f.sql(c.Input, database, c.Name)
}

// Created reports whether the run, or the call itself, has created what a query acts on.
func (s *Scene) Created(q *Query) bool {
	creates := func(other Query) bool {
		sure := !strings.Contains(other.Text, " if not exists ") || strings.HasPrefix(other.Text, "create temp")
		return other.Verb == "create" && other.Table == q.Table && sure
	}
	s.Spend(q.position * 16)
	if slices.ContainsFunc(s.Effects.Queries[:q.position], creates) {
		return true
	}
	return slices.ContainsFunc(s.Run.Last(listedBack), func(call *event.Event) bool {
		return call.Status() == event.Succeeded && slices.ContainsFunc(s.EffectsOf(call).Queries, creates)
	})
}
