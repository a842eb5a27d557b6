package term

import (
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"
)

// Quick work shows nothing. A log gets a line now and then, and a terminal one
// line that is kept up to date.
const (
	terminalTick = 500 * time.Millisecond
	logTick      = 10 * time.Second
)

// A Progress shows that long work is going on.
type Progress struct {
	status atomic.Value
	// Done ends the display. It may be called more than once.
	Done func()
}

// StartProgress begins to show status on w.
func StartProgress(w io.Writer, status string) *Progress {
	interactive, tick := isTerminal(w), logTick
	if interactive {
		tick = terminalTick
	}
	p := new(Progress)
	p.status.Store(status)
	stop, stopped := make(chan struct{}), make(chan struct{})
	p.Done = sync.OnceFunc(func() { close(stop); <-stopped })
	go func() {
		defer close(stopped)
		const clearLine = "\r\x1b[K"
		for started := time.Now(); ; {
			select {
			case <-time.After(tick):
				line := fmt.Sprintf("%s… %s", Safe(p.status.Load().(string)), time.Since(started).Round(time.Second))
				if interactive {
					fmt.Fprint(w, clearLine, line)
				} else {
					fmt.Fprintln(w, line)
				}
			case <-stop:
				if interactive && time.Since(started) >= tick {
					fmt.Fprint(w, clearLine)
				}
				return
			}
		}
	}()
	return p
}

// Set changes the status.
func (p *Progress) Set(format string, args ...any) { p.status.Store(fmt.Sprintf(format, args...)) }
