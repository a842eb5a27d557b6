package labels

import (
	"strings"
	"testing"

	"github.com/thymus-network/thymus/internal/testkit"
	"github.com/thymus-network/thymus/statecore"
)

func read(text string, o Options) ([]statecore.Label, error) {
	s := Sheet{Options: o}
	if err := s.Read(strings.NewReader(text)); err != nil {
		return nil, err
	}
	return s.Labels()
}

const scores = `{"data":[
	{"id":"4","traceId":"t2","name":"helpful","value":0,"timestamp":"2026-03-02T10:00:00.000Z","trace":{"sessionId":"é"}},
	{"id":"3","traceId":"t3","sessionId":"é","name":"helpful","value":1,"timestamp":"2026-03-02T11:00:00.000Z"},
	{"id":"2","traceId":"007","name":"helpful","value":1,"stringValue":"True","timestamp":"2026-03-02T09:30:00.000Z"},
	{"id":"1","traceId":"007","name":"helpful","value":0,"stringValue":"False","timestamp":"2026-03-02T09:00:00.000Z"},
	{"id":"0","traceId":"007","name":"latency","value":3.5}],"meta":{"page":1}}`

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for text, o := range map[string]Options{
		"run,outcome\n007,ok\né,failed\n":                                         {},
		"\ufeffRun ID;Note;Result\r\n007 ;\"a;\nb\";PASS\r\n;;\r\né;;Fail\r\nx;;": {},
		"sep=;\nrun;outcome\n007;failed\né;0\n007;TRUE":                           {},
		"Ratings for March\n\nsession_id\trating\n007\t4,5\né\t1\n":               {OKFrom: new(4.0)},
		"ticket,id,liked\n007,1,👍\né,2,👎":                                         {RunColumn: "Ticket", OutcomeColumn: "liked"},
		`{"run":"007","success":true}` + "\n\n" + `{"run":"é","success":false}`:   {},
		"id,traceId,name,value,stringValue\n1,007,q,0,good\n2,é,q,1,bad":          {},
		scores: {Score: "helpful"},

		`{"run":"007","outcome":"ok"} {"run":"é","outcome":"failed","data":[]}`: {},
		"traceId,sessionId,name,value\n007,s,q,1\né,s,q,0\né,s,rude,1":          {RunColumn: "traceId", Score: "q"},

		"traceId,name,value,timestamp\n007,q,1,\né,q,0,2026-03-02 11:00:00+00\né,q,1,2026-03-02 10:00:00+00": {},
	} {
		testkit.Equal(t, text, testkit.Must(read(text, o)), "[{007 ok} {é failed}]")
	}
}

func TestANoteInAnotherEncodingIsPassedOver(t *testing.T) {
	testkit.Equal(t, "labels", testkit.Must(read("run;outcome;R\xe9sum\xe9\n007;ok;tr\xe8s bien", Options{})), "[{007 ok}]")
}

func TestWhatIsUnclearIsRefused(t *testing.T) {
	for text, why := range map[string]string{
		"":                          "empty",
		"PK\x03\x04":                "save the sheet as CSV",
		"a,ok\n":                    "needs a header",
		"who,outcome\na,ok":         "--run-column, from: outcome, who",
		"run,rating\na,1\nb,5":      "line 3: \"5\" is neither 0 nor 1",
		"run,outcome\na,meh":        "line 2: \"meh\" is no outcome",
		"run,outcome\n\xe9,ok":      "line 2: its run or its outcome is not in UTF-8",
		"run,outcome\na,b,ok":       "more cells than the header",
		"run,Run,outcome\na,b,ok":   "two columns",
		`{"run":"a","outcome":"ok"`: "broken",
		"id,result,rating\na,yes,0": "--outcome-column, from: result, rating",
		"traceId,name,value,timestamp\na,q,1,3/2/2026 11:00": "which score is the latest",
		"[1]":  "record 1 is not an object",
		scores: "--score, from: helpful, latency",
	} {
		_, err := read(text, Options{})
		testkit.WantError(t, err, why)
	}
	_, err := read(scores, Options{Score: "useful"})
	testkit.WantError(t, err, "pick from: helpful, latency")
}
