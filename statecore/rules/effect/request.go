package effect

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// A Request is one that a call makes over HTTP.
type Request struct {
	Method string // in upper case
	URL    string // as the call spells it
	Host   string // in lower case, without a port or a user
	Path   string
	Body   string // as far as the call spells it out
	By     string
}

// urlParts is lenient where net/url is not, as an address in a script may have $NAME anywhere.
var urlParts = regexp.MustCompile(`^(?:[A-Za-z][\w+.-]*://)?(?:[^/?#]*@)?(\[[^\]]*\]|[^/:?#]*)[^/?#]*([^?#]*)`)

func (f *finder) request(method, target, body, by string) {
	if target == "" {
		return
	}
	parts := urlParts.FindStringSubmatch(target)
	host := parts[1]
	if target[0] == ':' { // HTTPie's shorthand
		host = "localhost"
	}
	if !strings.Contains(host, "$") {
		host = strings.TrimSuffix(strings.ToLower(host), ".")
	}
	f.Requests = append(f.Requests, Request{
		Method: strings.ToUpper(method), URL: target, Host: host, Path: cmp.Or(parts[2], "/"), Body: body, By: by,
	})
}

const (
	methods  = "GET POST PUT PATCH DELETE HEAD OPTIONS"
	curlData = "-d --data-raw --data-binary --data-urlencode --json -F"
)

func (f *finder) httpClient(c *Command) {
	switch c.Name {
	case "curl":
		f.curl(c)
	case "wget":
		method := cmp.Or(c.option("--method"), postIf(c.has("--post-data --post-file")))
		for _, target := range c.Args {
			f.request(method, target, c.option("--post-data --body-data"), c.Name)
		}
		f.read(File{Path: c.option("--post-file"), By: c.Name, Whole: true})
		f.download(c, c.option("-O"))
	case "http", "https", "xh":
		words := c.Args
		method := postIf(slices.ContainsFunc(words[min(1, len(words)):], dataItem.MatchString))
		if oneOf(strings.ToUpper(c.arg(0)), methods) {
			method, words = words[0], words[1:]
		}
		if len(words) > 0 {
			f.request(method, words[0], strings.Join(words[1:], " "), c.Name)
		}
	case "gh":
		if c.Is("gh api *") {
			target := c.Args[1]
			if !strings.Contains(target, "://") {
				target = "https://" + cmp.Or(c.option("--hostname"), "api.github.com") + "/" + strings.TrimPrefix(target, "/")
			}
			f.request(cmp.Or(c.option("-X"), postIf(c.has("-f -F --input"))), target, c.option("-f -F"), c.Name)
		}
	case "Invoke-RestMethod", "Invoke-WebRequest", "irm", "iwr":
		f.request(cmp.Or(c.after("-Method"), "GET"), cmp.Or(c.after("-Uri"), c.arg(0)), c.after("-Body"), c.Name)
	}
}

// dataItem matches HTTPie's name=value, but not a parameter of the query, name==value.
var dataItem = regexp.MustCompile(`^[\w.\[\]-]+:?=([^=]|$)`)

// after returns the word after an option, in any letter case.
func (c *Command) after(parameter string) string {
	i := slices.IndexFunc(c.Argv, func(word string) bool { return strings.EqualFold(word, parameter) })
	if i < 0 || i+1 == len(c.Argv) {
		return ""
	}
	return c.Argv[i+1]
}

func postIf(hasBody bool) string {
	if hasBody {
		return "POST"
	}
	return "GET"
}

// upload matches the file in curl's -d @file and -F name=@file.
var upload = regexp.MustCompile(`^(?:-[dF]|--[\w-]+=)?(?:[\w\[\]-]+=)?@([^;\s]{2,})`)

func (f *finder) curl(c *Command) {
	method := postIf(c.has(curlData) && !c.has("-G"))
	switch {
	case c.has("-X"):
		method = c.option("-X")
	case c.has("-I"):
		method = "HEAD"
	case c.has("-T"):
		method = "PUT"
	}
	for _, target := range append([]string{c.option("--url")}, c.Args...) {
		f.request(method, target, c.option(curlData), c.Name)
	}
	for _, word := range c.Argv {
		if file := upload.FindStringSubmatch(word); file != nil {
			f.read(File{Path: file[1], By: c.Name, Whole: true})
		}
	}
	f.readAll(c, []string{c.option("-T")}, true)
	f.download(c, c.option("-o"))
}

func (f *finder) download(c *Command, file string) {
	if !oneOf(file, "- /dev/null /dev/stdout") {
		f.write(File{Path: file, By: c.Name, Whole: true})
	}
}
