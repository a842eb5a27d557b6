package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/thymus-network/thymus/cmd/thymus/internal/cli"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/testkit"
)

var recordAdditions = flag.Bool("record", false, "add what is new to testdata/contract")

// TestContract holds the program to what earlier releases have offered.
func TestContract(t *testing.T) {
	for name, offered := range map[string]string{
		"commands": commandsOffered(), "json": answersOffered(t), "routes": routesOffered(), "grpc": methodsOffered(),
	} {
		file := "testdata/contract/" + name + ".txt"
		switch broken, added := compare(string(testkit.Must(os.ReadFile(file))), offered); {
		case len(broken) > 0:
			t.Errorf(
				"BREAK: %s has these, which are gone or changed. Users rely on them, so bring them back:\n%s",
				file,
				strings.Join(broken, "\n"),
			)
		case *recordAdditions:
			testkit.OK(os.WriteFile(file, []byte(offered), 0o644))
		case len(added) > 0:
			t.Errorf(
				"ADDITION: %s lacks these. If they are to stay for good, run go test ./cmd/thymus -run Contract -record\n%s",
				file,
				strings.Join(added, "\n"),
			)
		}
	}
}

// promises reads a record. Each heading is one, and so is each line under it, and each further word of such a line.
func promises(record string) map[string]bool {
	all, heading := map[string]bool{}, ""
	for line := range strings.Lines(record) {
		switch words := strings.Fields(line); {
		case len(words) == 0 || words[0] == "#":
		case line[0] != ' ':
			heading = strings.Join(words, " ")
			all[heading] = true
		default:
			all[heading+": "+words[0]] = true
			for _, word := range words[1:] {
				all[heading+": "+words[0]+" "+word] = true
			}
		}
	}
	return all
}

func compare(recorded, offered string) (broken, added []string) {
	before, now := promises(recorded), promises(offered)
	return slices.DeleteFunc(jsonv.Keys(before), func(p string) bool { return now[p] }),
		slices.DeleteFunc(jsonv.Keys(now), func(p string) bool { return before[p] })
}

func TestContractTellsBreaksFromAdditions(t *testing.T) {
	const recorded = "thymus a\r\n  --out string -o\r\nthymus b\r\n"
	for offered, want := range map[string]string{
		"thymus b\nthymus a\n  --out -o string\n":                 "[] []",
		"thymus a\n  --out string -o\n  --all\nthymus b\n":        "[] [thymus a: --all]",
		"thymus a\n  --out string -o\n":                           "[thymus b] []",
		"thymus a\n  --out int -o\nthymus b\n":                    "[thymus a: --out string] [thymus a: --out int]",
		"thymus a\n  --out string\nthymus b\n  --out\nthymus c\n": "[thymus a: --out -o] [thymus b: --out thymus c]",
	} {
		broken, added := compare(recorded, offered)
		testkit.Equal(t, offered, fmt.Sprint(broken, added), want)
	}
}

func sortedCommands() []*cobra.Command {
	return slices.SortedFunc(
		slices.Values(everyCommand(commandTree())),
		func(a, b *cobra.Command) int { return cmp.Compare(a.CommandPath(), b.CommandPath()) },
	)
}

func commandsOffered() string {
	var b strings.Builder
	b.WriteString("# Each command: how many arguments it takes, of up to 3, and each flag's type and default.\n")
	for _, cmd := range sortedCommands() {
		fmt.Fprintf(&b, "\n%s\n", cmd.CommandPath())
		var counts, required []string
		for n := range 4 {
			if !isGroup(cmd) && cmd.ValidateArgs(slices.Repeat([]string{cmp.Or(append(cmd.ValidArgs, "x")...)}, n)) == nil {
				counts = append(counts, fmt.Sprint(n))
			}
		}
		line(&b, "aliases", cmd.Aliases...)
		line(&b, "arguments", counts...)
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			words := []string{f.Value.Type() + "=" + f.DefValue}
			if f.Shorthand != "" {
				words = append(words, "-"+f.Shorthand)
			}
			if f.Annotations[cobra.BashCompOneRequiredFlag] != nil {
				required = append(required, "--"+f.Name)
			}
			line(&b, "--"+f.Name, words...)
		})
		// As one word, so that one more is a break.
		line(&b, "requires", cmp.Or(strings.Join(required, ","), "nothing"))
	}
	return b.String()
}

func line(b *strings.Builder, first string, words ...string) {
	if len(words) > 0 {
		fmt.Fprintf(b, "  %s  %s\n", first, strings.Join(words, " "))
	}
}

const shapeLegend = "# A line is an object at a path, with the type of each key. ? marks one that may be left out.\n"

func answersOffered(t *testing.T) string {
	var b strings.Builder
	b.WriteString("# What each command prints with --json.\n" + shapeLegend)
	for _, cmd := range sortedCommands() {
		forms, listed := answers[nameOf(cmd)]
		if !listed && !isGroup(cmd) {
			t.Errorf("ADDITION: say in answers_test.go what %s prints with --json", cmd.CommandPath())
		}
		for i, form := range forms {
			fmt.Fprintf(&b, "\n%s\n", strings.TrimSuffix(fmt.Sprint(cmd.CommandPath(), ", form ", i+1), ", form 1"))
			shapeOf(form).write(&b, "$")
		}
	}
	return b.String()
}

// routesOffered goes by the OpenAPI description, which a test of node/internal/httpapi holds to the routes that are served.
func routesOffered() string {
	var spec struct{ Paths map[string]map[string]any }
	testkit.OK(yaml.Unmarshal(testkit.Must(os.ReadFile("../../docs/openapi.yaml")), &spec))
	var b strings.Builder
	b.WriteString("# Each HTTP route, and the JSON that an operator's route takes and gives.\n" + shapeLegend + "\n")
	for _, path := range jsonv.Keys(spec.Paths) {
		delete(spec.Paths[path], "parameters")
		for _, method := range jsonv.Keys(spec.Paths[path]) {
			route := strings.ToUpper(method) + " " + path
			fmt.Fprintln(&b, route)
			if in, out := control.Types(route); in != nil {
				shapeOf(in).write(&b, "in")
				shapeOf(out).write(&b, "out")
			}
		}
	}
	return b.String()
}

func methodsOffered() string {
	var b strings.Builder
	b.WriteString("# Each gRPC method, and each message with its fields' numbers and types.\n")
	for _, name := range []protoreflect.FullName{"agentstate.v1.AgentState", "thymus.v1.Alerts"} {
		service := testkit.Must(protoregistry.GlobalFiles.FindDescriptorByName(name)).(protoreflect.ServiceDescriptor)
		fmt.Fprintf(&b, "\nservice %s\n", name)
		for i := range service.Methods().Len() {
			m := service.Methods().Get(i)
			line(
				&b,
				string(m.Name()),
				fmt.Sprint(
					cli.Either(m.IsStreamingClient(), "stream:", ""),
					m.Input().Name(),
					"→",
					cli.Either(m.IsStreamingServer(), "stream:", ""),
					m.Output().Name(),
				),
			)
		}
		for i, messages := 0, service.ParentFile().Messages(); i < messages.Len(); i++ {
			fmt.Fprintf(&b, "\nmessage %s\n", messages.Get(i).FullName())
			for j, fields := 0, messages.Get(i).Fields(); j < fields.Len(); j++ {
				line(&b, string(fields.Get(j).Name()), fmt.Sprint(fields.Get(j).Number()), fieldType(fields.Get(j)))
			}
		}
	}
	return b.String()
}

func fieldType(f protoreflect.FieldDescriptor) string {
	name := f.Kind().String()
	if f.IsMap() {
		return fmt.Sprintf("map<%s,%s>", fieldType(f.MapKey()), fieldType(f.MapValue()))
	}
	if f.Message() != nil {
		name = string(f.Message().Name())
	}
	return cli.Either(f.IsList(), "[]", "") + name
}
