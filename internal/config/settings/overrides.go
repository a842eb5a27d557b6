package settings

import (
	"encoding/json"
	"os"
	"strings"

	"github.com/spf13/pflag"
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
