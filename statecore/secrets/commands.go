package secrets

import (
	"regexp"
	"strings"
	"sync"
)

// Programs take passwords in options that say nothing by their names.
const (
	// sameCommand is the words between a program and its option. A password has nothing
	// that could end or start a command, or masking it could hide one from the rules.
	sameCommand = `(?:[ \t]+[^\s;|&]+)*?[ \t]+`
	passwordRE  = `(?:'([^\s'"` + "`" + `;|]+)'|"([^\s'"` + "`" + `;|$]+)"|([^\s'"` + "`" + `;|&<>()$\\-][^\s'"` + "`" + `;|&<>()\\]*))`
)

type passwordOption struct {
	// hints are what a text must have for the pattern to be worth trying.
	hints   []string
	pattern func() *regexp.Regexp
}

// newOption is for a password that has a lead, then an option, and then a trailer.
func newOption(hints, lead, option, trailer string) passwordOption {
	return passwordOption{strings.Fields(hints), sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(lead + `(` + option + `)` + passwordRE + trailer)
	})}
}

func takenBy(programs, option string) passwordOption {
	return newOption(programs, `(?:^|[^\w/.-]|bin/)(?:`+strings.ReplaceAll(programs, " ", "|")+`)\w*`+sameCommand, option, "")
}

func takenByAny(hints, option string) passwordOption { return newOption(hints, "", option, "") }

// noPassword matches what follows -p where mysql only names a container or a folder.
var noPassword = regexp.MustCompile(`^(.{1,2}|[\d.]+(:\d+)+|rint[0f]?|ath|rune|erm)$`)

var passwordOptions = []passwordOption{
	takenBy("mysql mariadb 7z", `-p`),
	takenBy("mongosh mongodump mongorestore mongoexport mongoimport", `-p[ \t]*`),
	newOption("login", `\b(?:docker|podman|buildah|skopeo|registry|oras|auth|az|oc|cf)[ \t]+login`+sameCommand, `-p[ \t=]*`, ""),
	takenBy("redis-cli valkey-cli", `-a[ \t]+|--pass[ \t]+`),
	takenBy("redis-cli valkey-cli", `(?i:auth)[ \t]+`),
	takenBy("ldapsearch ldapadd ldapmodify ldapdelete", `-w[ \t]+`),
	takenBy("sqlcmd zip unzip", `-P[ \t]+`),
	takenByAny("sshpass", `\bsshpass[ \t]+-p[ \t]*`),
	takenByAny("--password storepass keypass", `[ \t](?:--password=|-(?:store|key)pass[ \t]+)`),
	takenByAny("pass:", `[ \t]-pass(?:in|out|word)?[ \t]+pass:`),
	takenByAny("PASSWORD IDENTIFIED password identified", `(?i:\b(?:with|login|encrypted) password|identified by) '`),
	newOption("--password-stdin sudo", "", `\becho[ \t]+(?:-n[ \t]+)?`, `[ \t]*\|(?:[^;|&]*--password-stdin|[ \t]*sudo[ \t]+-S)`),
	takenByAny("PGPASSWORD= MYSQL_PWD= SSHPASS= REDISCLI_AUTH=", `\b(?:PGPASSWORD|MYSQL_PWD|SSHPASS|REDISCLI_AUTH)=`),
}

// matches tries the pattern only on the lines that have a hint, as it is slow on a whole file.
func (o passwordOption) matches(text string) (found [][]string) {
	if !containsAny(text, o.hints) {
		return nil
	}
	for line := range strings.Lines(strings.ReplaceAll(text, "\\\n", " ")) {
		if containsAny(line, o.hints) {
			found = append(found, o.pattern().FindAllStringSubmatch(line, -1)...)
		}
	}
	return found
}

func commandPasswords(text string) (hits []hit) {
	for _, option := range passwordOptions {
		for _, match := range option.matches(text) {
			password := match[2] + match[3] + match[4]
			if isNoSecret(password) || match[1] == "-p" && noPassword.MatchString(password) {
				continue
			}
			before := match[1]
			switch {
			case match[2] != "":
				before += "'"
			case match[3] != "":
				before += `"`
			}
			hits = append(hits, hit{kind: kindOption, secret: password, before: before})
		}
	}
	return hits
}

// argvPasswords is commandPasswords for a command that comes as a list of words, by their positions.
func argvPasswords(items []any) map[int][]hit {
	words := make([]string, 0, len(items))
	for _, item := range items {
		word, isText := item.(string)
		if !isText {
			return nil
		}
		words = append(words, word)
	}
	const most = 16
	hits := commandPasswords(strings.Join(words, " "))
	byWord := map[int][]hit{}
	for _, h := range hits[:min(len(hits), most)] {
		option := strings.TrimSpace(h.before)
		for i, word := range words {
			switch {
			case word == option+h.secret:
				byWord[i] = append(byWord[i], hit{kind: h.kind, secret: h.secret, before: option})
			case word == h.secret && i > 0 && strings.HasSuffix(option, words[i-1]):
				byWord[i] = append(byWord[i], hit{kind: h.kind, secret: h.secret})
			}
		}
	}
	return byWord
}
