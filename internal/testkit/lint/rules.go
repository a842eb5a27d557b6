//go:build ruleguard

// Package lint has the project's own rules for gocritic.
package lint

import "github.com/quasilyte/go-ruleguard/dsl"

func orOfErrors(m dsl.Matcher) {
	m.Match(`cmp.Or($first, $*_)`).
		Where(m["first"].Type.Is("error")).
		Report("cmp.Or evaluates all its arguments; return the first error where it arises")
}

func statementInCondition(m dsl.Matcher) {
	m.Match(`if $f($*_); $_ { $*_ }`, `if $f($*_); $_ { $*_ } else { $*_ }`, `switch $f($*_); { $*_ }`,
		`if $f++; $_ { $*_ }`, `if $f += $_; $_ { $*_ }`, `if $f -= $_; $_ { $*_ }`, `if $f, $_ = $_, $_; $_ { $*_ }`).
		Report("put this statement on a line of its own")
	m.Match(`if $x = $_; $_ { $*_ }`, `if $x = $_; $_ { $*_ } else { $*_ }`).
		Where(!m["x"].Type.Is("error")).
		Report("put this statement on a line of its own")
}
