package hookclient

import (
	"bytes"
	"os"
	"strconv"
	"time"

	"github.com/thymus-network/thymus/internal/config/socket"
)

// A call and an answer are each a row of fields that end in a zero byte, which no argument, variable or printed text has.
// A call's payload follows its fields.
const endOfField = "\x00"

// A Call is one run of a hook.
type Call struct {
	Host, Namespace string
	Patience        time.Duration
	Surroundings
	Payload []byte
}

// Surroundings are what an answer takes from the hook's own process. The rest of its environment is not sent.
type Surroundings struct {
	// View has the same value for processes that see the same files, and have the same home.
	View string
	// DataVariables has the values of those that move the default data directory.
	DataVariables string
	TempDir, Path string
	// Attended is Claude Code's word on whether somebody is there to be asked.
	Attended string
}

// Here returns those of this process.
func Here() Surroundings {
	home, _ := os.UserHomeDir() // having none is a view too
	return Surroundings{
		View:          socket.View() + " " + home,
		DataVariables: os.Getenv("THYMUS_DATA") + "\n" + os.Getenv("XDG_DATA_HOME") + "\n" + os.Getenv("DATA_DIR"),
		TempDir:       os.TempDir(),
		Path:          os.Getenv("PATH"),
		Attended:      os.Getenv("CLAUDE_CODE_SESSION_ATTENDED"),
	}
}

func (c *Call) texts() []*string {
	return []*string{&c.Host, &c.Namespace, &c.View, &c.DataVariables, &c.TempDir, &c.Path, &c.Attended}
}

func (c Call) encode() []byte {
	data := []byte(c.Patience.String() + endOfField)
	for _, text := range c.texts() {
		data = append(data, *text+endOfField...)
	}
	return append(data, c.Payload...)
}

// ParseCall reads the body of a request.
func ParseCall(data []byte) (c Call, ok bool) {
	texts := c.texts()
	fields := bytes.SplitN(data, []byte(endOfField), len(texts)+2)
	if len(fields) < len(texts)+2 {
		return c, false
	}
	for i, text := range texts {
		*text = string(fields[i+1])
	}
	c.Payload = fields[len(texts)+1]
	c.Patience, _ = time.ParseDuration(string(fields[0])) // it is zero after an error
	return c, c.Patience > 0
}

// An Answer is what a hook's process prints, and exits with.
type Answer struct {
	Stdout, Stderr []byte
	Code           int
}

func (a Answer) Encode() []byte {
	return bytes.Join([][]byte{a.Stdout, a.Stderr, []byte(strconv.Itoa(a.Code)), nil}, []byte(endOfField))
}

// parseAnswer refuses one that was cut short, as silence would let the call go ahead.
func parseAnswer(data []byte) (_ Answer, whole bool) {
	fields := bytes.Split(data, []byte(endOfField))
	if len(fields) != 4 {
		return Answer{}, false
	}
	code, err := strconv.Atoi(string(fields[2]))
	return Answer{Stdout: fields[0], Stderr: fields[1], Code: code}, err == nil
}
