package mcpproxy

import (
	"fmt"
	"log/slog"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/thymus-network/thymus/internal/base/jsonv"
	"github.com/thymus-network/thymus/internal/config/datadir"
	"github.com/thymus-network/thymus/internal/incident"
	"github.com/thymus-network/thymus/internal/operator/control"
	"github.com/thymus-network/thymus/internal/operator/rulebook"
	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore/event"
	"github.com/thymus-network/thymus/statecore/rules"
)

const testRules = `
- {name: once, match: {tool: refund}, when: 'calls("refund", "id", args.id).exists(c, c.status != "error")', message: Already refunded.}
- {name: small, match: {tool: list}, when: args.limit > 100, action: patch, patch: {op: clamp, path: args.limit, max: 100}}
- {name: typed, match: {op: call}, when: 'schema() != null && size(mistyped(args, schema())) > 0'}
- {name: careful, match: {tool: deploy}, action: ask}`

func newProxy(t testing.TB) (*Proxy, datadir.Dir) {
	dir := datadir.Dir(t.TempDir())
	p := &Proxy{
		Link: control.NewLink(dir), Namespace: "default", Patience: time.Minute, AskWait: time.Minute, Log: slog.New(slog.DiscardHandler),
	}
	var added rulebook.NewRules
	for _, program := range testkit.Must(rules.Parse("rules.yaml", []byte(testRules))) {
		added.Rules = append(added.Rules, program.Rule)
	}
	testkit.Must(control.AddRules.Over(t.Context(), p.Link, added))
	return p, dir
}

// A talk plays both ends of one session.
type talk struct {
	*session
	t *testing.T
}

func newTalk(t *testing.T) talk {
	t.Parallel()
	p, _ := newProxy(t)
	return talk{newSession(p.newRun()), t}
}

func (k talk) send(line string) step { return k.fromClient(k.t.Context(), []byte(line)) }

func (k talk) call(id any, params string) step {
	return k.send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%v,"method":"tools/call","params":{%s}}`, id, params))
}

func (k talk) reply(id any, members string) {
	k.fromServer(k.t.Context(), fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%v,%s}`, id, members))
}

func (k talk) passes(s step) {
	k.t.Helper()
	if s.forward == nil || s.answer != nil {
		k.t.Errorf("it was not forwarded: %s", s.answer)
	}
}

func (k talk) answered(s step, part string) {
	k.t.Helper()
	if s.forward != nil || !strings.Contains(string(s.answer), part) {
		k.t.Errorf("forwarded %.200q and answered %q, want an answer with %q", s.forward, s.answer, part)
	}
}

func (k talk) history() []event.Event {
	return testkit.Must(control.ShowRun.Over(k.t.Context(), k.Link, incident.Ref{Run: k.name})).Events
}

// outcomes has each recorded result or error, in order.
func (k talk) outcomes() (all []string) {
	for _, e := range k.history() {
		if e.Op == event.Result {
			all = append(all, string(jsonv.Encode(e.Result))+e.Error)
		}
	}
	return all
}

const refund = `"name":"refund","arguments":{"id":"A7"}`

func TestAllButCallsPassesByteForByte(t *testing.T) {
	k := newTalk(t)
	for _, line := range []string{
		`{ "method":"x/unknown", "id":1.0e3, "params":{"Name":"é\u00e9:\"", "n":123456789012345678901234567890}, "extra":[] }`,
		`{"jsonrpc":"2.0","id":"s1","result":{"roots":[]}}`,
		`[{"method":"ping","id":1},{"method":"notifications/initialized"}]`,
		`{"method":"notifications/cancelled","params":null}`,
		`{"params":{"arguments":{"b":1.50, "a":"\\"},"name":"look"},"id":"x","method":"tools\/call"}`,
	} {
		testkit.Equal(t, "forwarded", string(k.send(line).forward), line)
	}
	testkit.Equal(t, "calls recorded", len(k.history()), 1)
}

func TestWhatAServerCouldReadOtherwiseIsRefused(t *testing.T) {
	k := newTalk(t)
	for line, why := range map[string]string{
		`{"id":1,"method":"tools/call",`: "not JSON",
		`{"id":1,"method":"tools/call","params":{"name":"deploy","arguments":{"n":NaN}}}`:       "not JSON",
		`{"id":1,"method":"tools/call","method":"ping"}`:                                        "one key twice",
		`{"id":1,"method":"tools/call","params":{"name":"a","arguments":[{"p":1,"\u0070":2}]}}`: "one key twice",
		`{"id":1,"Method":"tools/call"}`:                                                        "must be written",
		`{"id":1,"method":"tools/call","params":{"name":"a","argument\u017f":{}}}`:              "must be written",
		`{"id":1,"method":["tools/call"]}`:                                                      "not a JSON-RPC message",
		`[{"id":1,"method":"ping"},{"id":2,"method":"tools/call","params":{"name":"deploy"}}]`:  "sent alone",
		`[[{"id":2,"method":"tools/call"}]]`:                                                    "not a JSON-RPC message",
		`{"method":"tools/call","params":{"name":"deploy"}}`:                                    "needs an id",
		`{"id":1,"method":"tools/call","params":{"name":"list","arguments":"{}"}}`:              "must be an object",
		`{"id":1,"method":"tools/call","params":{"name":"list","arguments":[101]}}`:             "must be an object",
		`{"id":1,"method":"tools/call","params":["deploy"]}`:                                    "the tool's name",
	} {
		k.answered(k.send(line), why)
	}
}

func TestDenialIsAToolErrorUnderTheSameID(t *testing.T) {
	k := newTalk(t)
	k.passes(k.call(1, refund))
	testkit.Equal(t, "answer", string(k.call("9007199254740993", refund).answer),
		`{"id":9007199254740993,"jsonrpc":"2.0","result":{"content":[{"text":"Thymus stopped this call (rule once). Already refunded.",`+
			`"type":"text"}],"isError":true}}`)
	k.answered(k.call(1, refund+`,"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}`), `"resultType":"complete"`)
	k.answered(k.call(1, refund+`,"task":{}`), `"error":`)
}

func TestRepliesFindTheirCallsInAnyOrder(t *testing.T) {
	k := newTalk(t)
	for _, id := range []string{`1`, `"1"`, `2`, `3`, `4`} {
		k.passes(k.call(id, `"name":"look"`))
	}
	k.send(`{"method":"notifications/cancelled","params":{"requestId":4}}`)
	k.reply(1, `"method":"roots/list"`) // the server's own request, under an id of its own
	k.reply(3, `"error":{"code":-32602,"message":"unknown tool"}`)
	k.reply(`"1"`, `"result":{"isError":true,"content":[{"type":"text","text":"no such file"}]}`)
	k.reply(1, `"result":{"content":[{"type":"text","text":"a"},{"type":"image","data":"AAAA"}]}`)
	k.reply(2, `"result":{"content":[],"structuredContent":{"n":1}}`)
	k.reply(4, `"result":{"content":[{"type":"text","text":"{\"late\":true}"}]}`)
	testkit.Equal(t, "outcomes", k.outcomes(), `[nullunknown tool nullno such file "a\n[image]" {"n":1} {"late":true}]`)
}

func TestSecretsReachTheToolAndNotTheLedger(t *testing.T) {
	k := newTalk(t)
	secret := "ghp_" + "x7Qm2Lp9Zr4Tv8Wb1Nc6Ys3Hd5Kf0Jg2AeUo"
	sent := k.call(1, `"name":"list","_meta":{"progressToken":"p"},"arguments":{"limit":500,"token":"`+secret+`"}`)
	testkit.Equal(t, "forwarded", string(sent.forward),
		`{"id":1,"jsonrpc":"2.0","method":"tools/call","params":{"_meta":{"progressToken":"p"},`+
			`"arguments":{"limit":100,"token":"`+secret+`"},"name":"list"}}`)
	k.reply(1, `"result":{"content":[{"type":"text","text":"used `+secret+strings.Repeat(" and more", 1<<20)+`"}]}`)
	if stored := string(testkit.Must(jsonv.Marshal(k.history()))); strings.Contains(stored, secret) || !strings.Contains(stored, "used ") {
		t.Errorf("stored %.500s", stored)
	}
}

func TestSchemasHoldUntilTheServerWithdrawsThem(t *testing.T) {
	k := newTalk(t)
	for id, tool := range []string{"a", "b", "a"} {
		k.send(fmt.Sprintf(`{"id":%d,"method":"tools/list"}`, id))
		k.reply(id, `"result":{"tools":[{"name":"`+tool+`","inputSchema":{"properties":{"n":{"type":"number"}}}}]}`)
	}
	testkit.Equal(t, "pages recorded", len(k.history()), 2)
	k.answered(k.call(5, `"name":"a","arguments":{"n":"1"}`), "rule typed")
	k.answered(k.call(6, `"name":"b","arguments":{"n":"1"}`), "rule typed")
	k.fromServer(t.Context(), []byte(`{"method":"notifications/tools/list_changed"}`))
	k.passes(k.call(7, `"name":"a","arguments":{"n":"1"}`))
}

func TestCallThatBringsInputIsNoRepeat(t *testing.T) {
	k := newTalk(t)
	k.passes(k.call(1, refund))
	k.reply(1, `"result":{"resultType":"input_required","requestState":"s"}`)
	k.answered(k.call(2, refund), "Already refunded")
	k.passes(k.call(3, refund+`,"requestState":"s","inputResponses":{}`))
	k.answered(k.call(4, refund+`,"requestState":"s"`), "Already refunded")
	k.reply(3, `"result":{"resultType":"complete","structuredContent":"done"}`)
	testkit.Equal(t, "outcomes", k.outcomes(), `["done"]`)
}

func TestTaskIsRecordedWhenItEnds(t *testing.T) {
	k := newTalk(t)
	for id, handle := range []string{
		`"resultType":"task","taskId":"new"`, `"task":{"taskId":"old"}`, `"resultType":"task","taskId":"told"`,
	} {
		k.call(id, `"name":"look"`)
		k.reply(id, `"result":{`+handle+`}`)
	}
	for _, state := range []string{`"status":"working"`, `"status":"completed","result":{"structuredContent":1}`} {
		k.send(`{"id":5,"method":"tasks/get","params":{"taskId":"new"}}`)
		k.reply(5, `"result":{"taskId":"new",`+state+`}`)
	}
	k.send(`{"id":6,"method":"tasks/result","params":{"taskId":"old"}}`)
	k.reply(6, `"result":{"structuredContent":2}`)
	k.fromServer(t.Context(), []byte(`{"method":"notifications/tasks","params":{"taskId":"told","error":{"message":"broke"}}}`))
	testkit.Equal(t, "outcomes", k.outcomes(), `[1 2 nullbroke]`)
}

func TestHeldCalls(t *testing.T) {
	k := newTalk(t)
	const deploy = `"name":"deploy"`
	answer := func(op control.Op[control.Reply, control.Decision]) {
		pending := testkit.Must(control.Pending.Over(t.Context(), k.Link, control.None{}))
		testkit.Equal(t, "questions", len(pending), 1)
		testkit.Must(op.Over(t.Context(), k.Link, control.Reply{Seq: pending[0].Seq}))
	}
	held := k.call(1, deploy)
	answer(control.Decline)
	k.answered(held.wait(), "A person declined")

	held = k.call(2, deploy)
	k.send(`{"method":"notifications/cancelled","params":{"requestId":2}}`)
	testkit.Equal(t, "a cancelled call", held.wait(), step{})

	// Later tries wait on the same question, and its approval is good for one.
	k.AskWait = 0
	k.answered(k.call(3, deploy).wait(), "has not run")
	answer(control.Approve)
	k.passes(k.call(4, deploy).wait())
	k.answered(k.call(5, deploy).wait(), "has not run")

	answer(control.Approve)
	k.parked.Values()[0][0].parkedAt = time.Now().Add(-parkedLife - time.Second)
	k.answered(k.call(6, deploy).wait(), "has not run")
}

func TestCallThatCannotBeJudged(t *testing.T) {
	t.Parallel()
	p, dir := newProxy(t)
	k := talk{newSession(p.newRun()), t}
	p.FailOpen = true
	k.answered(k.call(1, `"name":"look","arguments":{"pad":"`+strings.Repeat("x", event.MaxSize)+`"}`), "limit of 4 MiB")
	k.answered(k.call(1, `"name":"`+strings.Repeat("x", 2000)+`"`), "limit of 1024 bytes")

	testkit.OK(os.WriteFile(dir.Path("ledger.db"), []byte("damaged"), 0o600))
	k.passes(k.call(2, refund))
	k.reply(2, `"result":{}`)
	p.FailOpen = false
	k.answered(k.call(3, refund), "could not be judged")
}

func TestSchemasThatWereNotRecordedAreAtTheNextListing(t *testing.T) {
	k := newTalk(t)
	for _, k.Namespace = range []string{"not/usable", "default"} {
		k.send(`{"id":1,"method":"tools/list"}`)
		k.reply(1, `"result":{"tools":[{"name":"tag","inputSchema":{"properties":{"n":{"type":"integer"}}}}]}`)
	}
	k.answered(k.call(2, `"name":"tag","arguments":{"n":"x"}`), "rule typed")
}
