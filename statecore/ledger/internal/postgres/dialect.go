package postgres

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// The ledger's queries are written once, in SQL that both databases read. What is left of
// SQLite's own is its placeholders and hints, which are translated, and four functions, which are defined.

// functions are SQLite's, as far as the ledger uses them.
//
// ->> gives text, and 1 or 0 for a truth value. PostgreSQL refuses a whole document for one \u0000, so
// it hides all such escapes, and then reads those of the one member, as [escape] would store them.
// A unary + keeps a column from being sought in an index.
const functions = `
CREATE FUNCTION member(document text, path text) RETURNS text LANGUAGE plpgsql IMMUTABLE STRICT COST 1000 AS $$
DECLARE
	steps text[] := string_to_array(ltrim(translate(path, '$[]', '..'), '.'), '.');
	found json := replace(replace(document, '\\', '\u005c'), '\u', '\\u')::json #> steps;
	spelt text := replace(replace(found #>> '{}', '\u0001', '\u0001\u0002'), '\u0000', '\u0001\u0001');
BEGIN
	IF json_typeof(found) = 'boolean' THEN
		RETURN spelt::boolean::int;
	END IF;
	-- These are all that Go escapes beyond ASCII. A database in SQL_ASCII cannot convert them.
	RETURN unistr(replace(replace(replace(spelt, '\u2028', '` + "\u2028" + `'), '\u2029', '` + "\u2029" + `'),
		'\ufffd', '` + "\ufffd" + `'));
END $$;
CREATE OPERATOR ->> (LEFTARG = text, RIGHTARG = text, FUNCTION = member);

CREATE FUNCTION json_each(list text) RETURNS TABLE (value text) LANGUAGE sql IMMUTABLE ROWS 10
	AS 'SELECT item::text FROM json_array_elements(list::json) AS item';
CREATE FUNCTION hex(data bytea) RETURNS text LANGUAGE sql IMMUTABLE AS $$ SELECT encode(data, 'hex') $$;

CREATE FUNCTION unindexed(value text) RETURNS text LANGUAGE sql IMMUTABLE AS $$ SELECT value || '' $$;
CREATE OPERATOR + (RIGHTARG = text, FUNCTION = unindexed);`

// OnlyIfNamed ends the definition of an index that no query is to use unless it says INDEXED BY. The planner
// is fond of reading one that is in the wanted order until it meets a match, and for a new key there is none.
const OnlyIfNamed = `WHERE +seq > 0`

// Hashed is how an index holds a column of any length. A query finds it by saying /*hashed*/ column = ?N.
func Hashed(column string) string { return "hashtextextended(" + column + ", 0)" }

type rewrite struct {
	pattern *regexp.Regexp
	with    string
}

var hints = sync.OnceValue(func() []rewrite {
	return []rewrite{
		{regexp.MustCompile(`(\w+) AS (\w+) INDEXED BY \w+`), `(SELECT * FROM $1 ` + OnlyIfNamed + `) AS $2`},
		{regexp.MustCompile(`(\w+) INDEXED BY \w+`), `(SELECT * FROM $1 ` + OnlyIfNamed + `) AS $1`},
		{regexp.MustCompile(`CROSS JOIN`), `JOIN`},
		{regexp.MustCompile(`^INSERT OR FAIL`), `INSERT`},
		{regexp.MustCompile(`/\*hashed\*/ (\w+) = (\?\d+)`), Hashed("$1") + ` = ` + Hashed("$2") + ` AND $1 = $2`},
	}
})

var placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\?\d*`) })

func translate(statement string) string {
	for _, hint := range hints() {
		statement = hint.pattern.ReplaceAllString(statement, hint.with)
	}
	highest := 0
	return placeholder().ReplaceAllStringFunc(statement, func(mark string) string {
		number, err := strconv.Atoi(mark[1:])
		if err != nil {
			number = highest + 1
		}
		highest = max(highest, number)
		return "$" + strconv.Itoa(number)
	})
}

// Definitions turns SQLite's types into PostgreSQL's. Text sorts by its bytes in both.
func Definitions(script string) string {
	return strings.NewReplacer(" TEXT", ` text COLLATE "C"`, " INTEGER", " bigint", " BLOB", " bytea", " WITHOUT ROWID", "").Replace(script)
}
