package settings

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/thymus-network/thymus/internal/base/textfile"
	"github.com/thymus-network/thymus/statecore/snapshot/mirror"
)

const variablePrefix = "THYMUS_"

// variables returns the names under which the environment can give a key, the first of which wins.
func (k key) variables() []string {
	if k.alias == "" {
		return []string{k.variable()}
	}
	return []string{k.variable(), k.alias}
}

// inEnvironment takes an empty variable for an absent one, as Compose and systemd pass those on.
func (k key) inEnvironment() *value {
	for _, name := range k.variables() {
		given := os.Getenv(name)
		// AgentState signs with a key's very bytes, so under its names nothing is trimmed.
		if name != k.alias {
			given = strings.TrimSpace(given)
		}
		if given == "" {
			continue
		}
		v := &value{texts: []string{given}, source: Environment, from: "$" + name}
		if k.kind.isList {
			v.texts = splitList(given)
		}
		return v
	}
	return nil
}

// splitList also reads JSON, which can give an empty list or an item with a comma.
func splitList(given string) (items []string) {
	if json.Unmarshal([]byte(given), &items) == nil {
		return items
	}
	items = nil
	for item := range strings.FieldsFuncSeq(given, func(r rune) bool { return r == ',' || r == '\n' }) {
		item = strings.TrimSpace(item)
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}

// Misspelt returns, for each variable that is close to a setting's, the one that may be meant.
// They cannot be errors, since clients and Kubernetes set variables with the same prefix.
func Misspelt() map[string]string {
	keys, meant := new(Settings).keys(), map[string]string{}
	for _, pair := range os.Environ() {
		variable, _, _ := strings.Cut(pair, "=")
		if name, ours := strings.CutPrefix(strings.ToUpper(variable), variablePrefix); ours {
			if near, ok := nearest(strings.ToLower(name), keys); ok && os.Getenv(near.variable()) == "" && variable != near.variable() {
				meant[variable] = near.variable()
			}
		}
	}
	return meant
}

func AddFlags(flags *pflag.FlagSet) {
	flags.String(EnvFileFlag, "", "`file` of variables to set first, as lines of NAME=VALUE")
	for _, k := range new(Settings).keys() {
		switch {
		case k.flag == "":
		case k.kind.isList:
			flags.StringArray(k.flag, nil, k.help)
		case k.kind.isSwitch:
			flags.Bool(k.flag, false, k.help)
		default:
			flags.String(k.flag, k.usual, k.help)
		}
	}
}

func (k key) inFlags(flags *pflag.FlagSet) *value {
	if flags == nil || !flags.Changed(k.flag) {
		return nil
	}
	given := flags.Lookup(k.flag).Value
	v := &value{texts: []string{given.String()}, source: Flag, from: "--" + k.flag}
	if many, ok := given.(pflag.SliceValue); ok {
		v.texts = many.GetSlice()
	}
	return v
}

// EnvFileFlag names a file of variables for a node that has no shell to get them from.
const EnvFileFlag = "env-file"

type Variables map[string]string

var variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// ReadVariables reads lines of NAME=VALUE. A value in double quotes may have Go's escapes.
// Its errors quote nothing, as the file has secrets.
func ReadVariables(path string) (Variables, error) {
	data, err := textfile.Read(path, maxFile)
	if err != nil {
		return nil, err
	}
	variables := Variables{}
	for i, line := range strings.Split(string(data), "\n") {
		line = strings.TrimSpace(line)
		if line == "" || strings.HasPrefix(line, "#") {
			continue
		}
		name, value, found := strings.Cut(line, "=")
		if !found || !variableName.MatchString(name) {
			return nil, fmt.Errorf("%s:%d: a line is written NAME=VALUE", path, i+1)
		}
		if strings.HasPrefix(value, `"`) {
			if value, err = strconv.Unquote(value); err != nil {
				return nil, fmt.Errorf("%s:%d: the value's quotes or escapes are not closed", path, i+1)
			}
		}
		variables[name] = value
	}
	return variables, nil
}

// Names returns the names in order.
func (v Variables) Names() []string { return slices.Sorted(maps.Keys(v)) }

// Encode returns the text that [ReadVariables] reads.
func (v Variables) Encode() (text []byte) {
	for _, name := range v.Names() {
		text = fmt.Appendf(text, "%s=%q\n", name, v[name])
	}
	return text
}

func (v Variables) Export() error {
	for name, value := range v {
		if err := os.Setenv(name, value); err != nil {
			return fmt.Errorf("cannot set %s: %w", name, err)
		}
	}
	return nil
}

func applyEnvFile(flags *pflag.FlagSet) error {
	if flags == nil || !flags.Changed(EnvFileFlag) {
		return nil
	}
	variables, err := ReadVariables(flags.Lookup(EnvFileFlag).Value.String())
	if err != nil {
		return fmt.Errorf("--%s: %w", EnvFileFlag, err)
	}
	return variables.Export()
}

// variableGroups lists what a node reads from its environment, but for a bucket's
// credentials. The names in a group are for one thing.
func variableGroups() [][]string {
	groups := [][]string{
		{FileVariable},
		// Go's HTTP client reads these, for webhooks and buckets.
		{"HTTPS_PROXY", "https_proxy"}, {"HTTP_PROXY", "http_proxy"}, {"NO_PROXY", "no_proxy"}, {"SSL_CERT_FILE"}, {"SSL_CERT_DIR"},
	}
	for _, k := range new(Settings).keys() {
		groups = append(groups, k.variables())
	}
	return groups
}

// IsSetting reports whether a variable sets one of the keys.
func IsSetting(variable string) bool {
	return slices.ContainsFunc(new(Settings).keys(), func(k key) bool { return slices.Contains(k.variables(), variable) })
}

// Inherit exports those of some earlier variables about which the environment says
// nothing. One that is set and empty says that the earlier one is to go.
func (v Variables) Inherit() error {
	isSet := func(name string) bool {
		_, set := os.LookupEnv(name)
		return set
	}
	inherited := maps.Clone(v)
	for _, group := range slices.Concat(variableGroups(), mirror.CredentialVariables()) {
		if slices.ContainsFunc(group, isSet) {
			maps.DeleteFunc(inherited, func(name, _ string) bool { return slices.Contains(group, name) })
		}
	}
	return inherited.Export()
}

// Variables returns those that are in effect, such that they mean the same in any
// working directory. It includes those that are named in also.
func (s *Settings) Variables(also ...string) (Variables, error) {
	variables := Variables{}
	names := slices.Concat(slices.Concat(variableGroups()...), mirror.VariablesFor(s.Snapshots.Mirrors), also)
	for _, name := range names {
		if value := os.Getenv(name); value != "" {
			variables[name] = value
		}
	}
	paths := []string{FileVariable, "SSL_CERT_FILE"}
	for _, k := range s.keys() {
		if k.kind.isPath {
			paths = append(paths, k.variables()...)
		}
	}
	for _, name := range paths {
		path := strings.TrimSpace(variables[name])
		if path == "" {
			continue
		}
		absolute, err := filepath.Abs(path)
		if err != nil {
			return nil, err
		}
		variables[name] = absolute
	}
	return variables, nil
}

// Digest is the same for two processes if either would do an operation as the other does.
func (s *Settings) Digest() string {
	var parts []any
	for _, e := range s.Report.Settings {
		parts = append(parts, e.Value)
	}
	for _, name := range mirror.VariablesFor(s.Snapshots.Mirrors) {
		parts = append(parts, os.Getenv(name))
	}
	// What these name may depend on where the process was started.
	if s.LocalTests != "" || len(s.Snapshots.Mirrors) > 0 {
		here, _ := os.Getwd()
		parts = append(parts, here, os.Getenv("PATH"))
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%#v", parts)))
}
