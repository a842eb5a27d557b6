//go:build !race

package main

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/thymus-network/thymus/capsule"
	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/internal/testkit/migratetest"
)

const kib, mib = 1 << 10, 1 << 20

// capped is a command that the kernel ends past 2 GiB of memory or 30 seconds of a core.
// Unlike a deadline, that does not depend on what else the machine is doing.
func capped(p *peer, args ...string) *exec.Cmd {
	const script = `ulimit -d 2097152 && ulimit -t 30 && exec thymus "$@"`
	cmd := exec.Command("sh", slices.Concat([]string{"-c", script, "sh"}, args, []string{"--data", p.dir})...)
	cmd.Dir = p.dir
	return cmd
}

// padded puts so many spaces in place of the … that the text has the size.
func padded(text string, size int) string {
	return strings.Replace(text, "…", strings.Repeat(" ", size-len(text)+len("…")), 1)
}

func gzipped(text string) string {
	var out strings.Builder
	w := testkit.Must(gzip.NewWriterLevel(&out, gzip.BestSpeed))
	testkit.Must(io.WriteString(w, text))
	testkit.OK(w.Close())
	return out.String()
}

func zstandard(text string) string {
	return string(testkit.Must(zstd.NewWriter(nil)).EncodeAll([]byte(text), nil))
}

// bomb is a start, and then 3 GiB of a unit, in a few megabytes.
func bomb(compress func(string) string, start, unit string) string {
	return compress(start) + strings.Repeat(compress(strings.Repeat(unit, mib/len(unit))), 3<<10)
}

// laughs is a YAML list whose aliases expand to about 10^levels values.
func laughs(levels int) string {
	lists := []string{"&l0 x"}
	for i := range levels {
		lists = append(lists, fmt.Sprintf("&l%d [%s]", i+1, strings.Repeat(fmt.Sprintf("*l%d,", i), 10)))
	}
	return "[" + strings.Join(lists, ", ") + "]"
}

// A side makes an input that is within a limit if past is 0, and beyond it if past is 1.
type side func(past int) string

func sized(text string, limit int) side {
	return func(past int) string { return padded(text, limit+past) }
}

func aliased(text string) side {
	return func(past int) string { return fmt.Sprintf(text, laughs(4+8*past)) }
}

// orElse has another input past the limit.
func (s side) orElse(beyond func() string) side {
	return func(past int) string {
		if past > 0 {
			return beyond()
		}
		return s(0)
	}
}

// repeated puts a unit in place of the …, as often as the limit allows. Any # in it is its number.
func repeated(text, unit, between string, limit int) side {
	return func(past int) string {
		units := make([]string, limit+past)
		for i := range units {
			units[i] = strings.ReplaceAll(unit, "#", strconv.Itoa(i))
		}
		return strings.Replace(text, "…", strings.Join(units, between), 1)
	}
}

func just(text string) side { return func(int) string { return text } }

func TestCommandsKeepTheirLimitsUnderACap(t *testing.T) {
	t.Parallel()
	const (
		rule    = "{name: r, match: {tool: t}, when: 'has(args.bad)'}"
		call    = `{"op":"call","tool":"t","args":{}}`
		state   = `{"schemaVersion":"1.0","format":"agnostic-agents-state-bundle","run":{"id":"r","metadata":{"lineage":{"rootRunId":"r"}}}`
		hook    = `{"tool_name":"t","tool_input":{}`
		session = `{"type":"session_meta","payload":{"id":"s","cwd":"%s"}}` + "\n"
		item    = `{"type":"response_item","payload":{"type":"function_call","name":"%s","arguments":"{}"}}` + "\n"
		spans   = `{"resourceSpans":[{"resource":{"attributes":{"gen_ai.conversation.id":%s}},"scopeSpans":[{"spans":[%s{}]}]}]}`
		span    = `{"attributes":{"gen_ai.tool.name":"t"}},`

		checkRules, checkTrace = "check --rules input trace.jsonl", "check --rules rule.yaml input"
		answerHook             = "hook claude-code --fail closed"
	)
	sound := string(testkit.Variant(0, capsule.NewKey()).Bytes)
	dump := strings.TrimSpace(string(migratetest.Dump(migratetest.Object("a", 1, 1))))
	zeros := func(n int) string { return "[0" + strings.Repeat(",0", n-1) + "]" }
	for _, c := range []struct {
		name, command, file string
		input               side
		refusal             string
	}{
		{"rule file", checkRules, "", sized(rule+"\n#…", 16*mib), "larger than the limit"},
		{"name of a rule", checkRules, "", repeated("{name: …, match: {tool: t}, when: 'false'}", "n", "", 80), "at most 80"},
		{"message of a rule", checkRules, "", repeated("{name: r, match: {tool: t}, when: 'false', message: …}", "é", "", 2000),
			"longer than 2000"},
		{"condition", checkRules, "", repeated(`{name: r, match: {tool: t}, when: 'has(args.a…)'}`, "x", "", 8*kib-len("has(args.a)")),
			"limit of 8192 bytes"},
		{"patch", checkRules, "",
			repeated("{name: r, match: {tool: t}, when: 'false', patch: […]}", "{op: drop, path: args.a#}", ", ", 16), " 16 "},
		{"aliases in a rule", checkRules, "", aliased("{name: r, match: {tool: u}, description: d, when: 'true', params: {p: %s}}").
			orElse(func() string { return "params: " + laughs(12) }), "aliases expand"},
		{"aliases of a long key", checkRules, "", just(rule).orElse(func() string {
			return "params: {p: [&a {? " + strings.Repeat("k", mib) + " : 1}" + strings.Repeat(", *a", 20_000) + "]}"
		}), "aliases expand"},
		{"aliases in a property", "verify --property input", "", just("{name: p, always: {field: body.a, one_of: " + laughs(2) + "}}").
			orElse(func() string { return "{name: p, always: " + laughs(12) + "}" }), "aliases expand"},
		{"aliases in examples", "rule test rule.yaml", "rule.test.yaml",
			aliased("{failing: [{op: call, tool: t, args: {bad: %s}}], healthy: [" + call + "]}"), "aliases expand"},
		{"settings", "capsule list", "config.yaml", sized("quorum: 2\n#…", mib), "larger than the limit"},
		{"aliases in settings", "capsule list", "config.yaml", just("{peers: &p [], via: *p}").
			orElse(func() string { return "peers: " + laughs(12) }), "aliases expand"},

		{"trace record", checkTrace, "", func(past int) string {
			return gzipped(padded(`{"task_id":1,"traj":[{"role":"user","content":"a"}]…}`, 64*mib+past))
		}, "limit of 64 MiB"},
		{"gzipped trace", checkTrace, "", just(gzipped(call)).orElse(func() string { return bomb(gzipped, `{"op":"`, "x") }),
			"larger than the limit"},
		{"gzipped trace of tiny values", checkTrace, "", just(gzipped(call)).orElse(func() string {
			return gzipped(`{"messages":[` + strings.Repeat("{},", 20*mib) + "{}]}")
		}), "limit of 4000000 values"},
		{"a folder given once for many events", checkTrace, "", func(past int) string {
			return fmt.Sprintf(session, strings.Repeat("x", mib)) + strings.Repeat(fmt.Sprintf(item, strings.Repeat("t", 1024+past)), 3000)
		}, "limit of 1024 bytes"},
		{"a name given once for many spans", checkTrace, "", func(past int) string {
			return fmt.Sprintf(spans, zeros(1+past*mib), strings.Repeat(span, 3000))
		}, "no call or message"},

		{"state bundle", "bundle check input", "", func(past int) string { return gzipped(padded(state+"}…", 64*mib+past)) },
			"limit of 64 MiB"},
		{"gzipped state bundle", "bundle check input", "",
			just(gzipped(state + "}")).orElse(func() string { return bomb(gzipped, "[", "{},") }), "limit of 64 MiB"},
		{"values in a state bundle", "bundle check input", "", func(past int) string {
			return state + `,"more":` + zeros(jsonv.MaxValues-jsonv.CountValues([]byte(state+"}"))-1+past) + "}"
		}, "limit of 4000000 values"},
		{"capsule file", "capsule show input", "", sized(sound+"…", capsule.MaxSize), "limit of 352 KiB"},
		{"gzipped parcel", "capsule import input", "", just(gzipped(sound)).
			orElse(func() string { return bomb(gzipped, "", `{"payloadType":`+"\n") }), "limit of 512 MiB"},

		{"line of a dump", "migrate input", "", func(past int) string { return zstandard(padded(dump+"…\n", 16*mib+past)) },
			"limit of 16 MiB"},
		{"gzipped dump", "migrate input", "", just(gzipped(dump)).orElse(func() string { return bomb(gzipped, "", "x") }),
			"limit of 16 MiB"},
		{"dump in zstd", "migrate input", "", just(zstandard(dump)).orElse(func() string { return bomb(zstandard, "\n", "x\n") }),
			"does not look like"},

		{"line of a log", checkTrace, "", func(past int) string {
			return fmt.Sprintf(session, "/") + fmt.Sprintf(item, "t") + padded("…\n", 64*mib+past)
		}, "limit of 64 MiB"},
		{"hook payload", answerHook, "", sized(hook+"}…", 64*mib), "limit of 64 MiB"},
		{"tiny values in a hook payload", answerHook, "", func(past int) string {
			return hook + `,"more":[` + strings.Repeat("{},", 1+past*20*mib) + "{}]}"
		}, "limit of 4000000 values"},
		{"domain pack", "domain register input", "", sized(`{"domain":"d","version":"v1","description":"d"…}`, 256*kib),
			"limit of 256 KiB"},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := &peer{t: t, dir: t.TempDir()}
			p.write("rule.yaml", []byte(rule))
			p.write("trace.jsonl", []byte(call))
			p.do("rule", "add", p.dir+"/rule.yaml")
			if c.file == "" {
				c.file = "input"
			}
			for past := range 2 {
				input, cmd := []byte(c.input(past)), capped(p, strings.Fields(c.command)...)
				p.write(c.file, input)
				cmd.Stdin = bytes.NewReader(input)
				out, err := cmd.CombinedOutput()
				// Go also exits with 2 when it runs out of memory, so it is the words that count.
				// check has read all its input if it counts violations, though it fails for a rule that met nothing.
				failed := err != nil && !bytes.Contains(out, []byte("\n0 violations in"))
				stopped := failed || bytes.Contains(out, []byte(`"permissionDecision":"deny"`))
				if refused := bytes.Contains(out, []byte(c.refusal)); stopped != (past > 0) || refused != (past > 0) {
					t.Errorf("%d past the limit: %v\n%.400s", past, err, out)
				}
			}
		})
	}
}

func TestANodeKeepsItsLimitsUnderACap(t *testing.T) {
	t.Parallel()
	p := &peer{t: t, dir: t.TempDir()}
	p.do("rule", "add", p.write("rule.yaml", []byte("{name: r, match: {tool: config}, when: 'parse(args.text) != null'}")))
	p.process = capped(p, "node", "--listen", "127.0.0.1:0", "--grpc", "127.0.0.1:0", "--json")
	announced := bufio.NewReader(testkit.Must(p.process.StdoutPipe()))
	testkit.OK(p.process.Start())
	t.Cleanup(p.kill)
	testkit.OK(json.Unmarshal(testkit.Must(announced.ReadBytes('\n')), &p.Identity))

	h2c := &http.Transport{Protocols: new(http.Protocols)}
	h2c.Protocols.SetUnencryptedHTTP2(true)
	field := func(number protowire.Number, content string) string {
		return string(protowire.AppendString(protowire.AppendTag(nil, number, protowire.BytesType), content))
	}
	framed := func(zipped string) string {
		return string(binary.BigEndian.AppendUint32([]byte{1}, uint32(len(zipped)))) + zipped
	}
	gate, traces, health := p.API+"/v1/default/gate", p.API+"/v1/traces", "http://"+p.GRPC+"/grpc.health.v1.Health/Check"
	objects, transactions := p.API+"/v1/default/objects", p.API+"/v1/default/transactions"
	query, lease := p.API+"/v1/default/query", p.API+"/v1/default/lease/acquire"
	const plain, protobuf, grpc = "application/json", "application/x-protobuf", "application/grpc"
	for _, c := range []struct {
		name, url, kind string
		input           side
		within, past    string
	}{
		{"event", gate, plain, sized(`{"op":"call","tool":"t"…}`, 4*mib), "200", "413"},
		{"nesting", gate, plain, func(past int) string {
			return `{"op":"call","tool":"t","args":` + strings.Repeat("[", 127+past) + strings.Repeat("]", 127+past) + "}"
		}, "200", "400"},
		{"name", gate, plain, func(past int) string { return `{"op":"call","tool":"` + strings.Repeat("t", 1024+past) + `"}` }, "200",
			"400"},
		{"writes in a transaction", transactions, plain,
			repeated(`{"writes":[…]}`, `{"op":"put","type":"t","id":"#","body":{}}`, ",", 1000), "200", "1000"},
		{"assumptions", gate, plain, repeated(`{"op":"call","tool":"t","assume":{"ids":[…],"hash":"`+strings.Repeat("0", 64)+`"}}`, `"#"`,
			",", 1000), `"deny"`, "1000"},
		{"parents", objects, plain, repeated(`{"type":"t","body":{},"parents":["…"]}`, "p", "", 64*kib-len(`{"parents":[""]}`)), "200",
			"64 KiB"},
		{"tags in a query", query, plain, repeated(`{"tags":{…}}`, `"k#":"v"`, ",", 32), "200", "at most 32"},
		{"paths in a query", query, plain, repeated(`{"jsonpath":{"equals":{…}}}`, `"$.k#":1`, ",", 32), "200", "at most 32"},
		{"length of a path", query, plain, repeated(`{"jsonpath":{"equals":{"$.…":1}}}`, "k", "", 1024-len("$.")), "200", "1024 bytes"},
		{"key of a lease", lease, plain, repeated(`{"key":"…","owner":"o","ttl":1}`, "k", "", 1024), "200", "1024"},
		{"length of a lease", lease, plain, func(past int) string { return fmt.Sprintf(`{"key":"k","owner":"o","ttl":%d}`, 1<<32-1+past) },
			"200", "422"},
		{"aliases in what a rule parses", gate, plain, aliased(`{"op":"call","tool":"config","args":{"text":%q}}`), `"deny"`, `"allow"`},
		{"OTLP", traces, plain, func(past int) string { return gzipped(padded("{…}", 32*mib+past)) }, "200", "413"},
		{"gzipped OTLP", traces, plain, just(gzipped("{}")).orElse(func() string { return bomb(gzipped, "", " ") }), "200", "413"},
		{"tiny spans in JSON", traces, plain, func(past int) string {
			return gzipped(`{"resourceSpans":[` + strings.Repeat("{},", 1+past*10*mib) + "{}]}")
		}, "200", "limit of 4000000 values"},
		{"tiny spans in protobuf", traces, protobuf, func(past int) string {
			return gzipped(field(1, field(2, strings.Repeat(field(2, ""), 1000+past*15*mib))))
		}, "200", "413"},
		{"gRPC message", health, grpc, func(past int) string { return framed(gzipped(field(2, strings.Repeat("x", 4*mib-5+past)))) },
			"status 0", "status 8"},
		{"gzipped gRPC message", health, grpc, just(framed(gzipped(""))).orElse(func() string {
			return framed(strings.Repeat(gzipped(strings.Repeat("x", mib)), 2<<10))
		}), "status 0", "not unzipped"},
	} {
		for past, want := range []string{c.within, c.past} {
			req := testkit.Must(http.NewRequestWithContext(t.Context(), http.MethodPost, c.url, strings.NewReader(c.input(past))))
			req.Header.Set("Content-Type", c.kind)
			client := http.DefaultClient
			if c.kind == grpc {
				req.Header.Set("Grpc-Encoding", "gzip")
				client = &http.Client{Transport: h2c}
			} else if c.url == traces {
				req.Header.Set("Content-Encoding", "gzip")
			}
			resp, err := client.Do(req)
			testkit.OK(err)
			body := testkit.Must(io.ReadAll(resp.Body))
			resp.Body.Close()
			both := func(key string) string { return resp.Header.Get(key) + resp.Trailer.Get(key) }
			if got := fmt.Sprintf(
				"%d %.200s status %s %s",
				resp.StatusCode,
				body,
				both("Grpc-Status"),
				both("Grpc-Message"),
			); !strings.Contains(
				got,
				want,
			) {
				t.Errorf("%s, %d past the limit: got %q, want %q", c.name, past, got, want)
			}
		}
	}
}
