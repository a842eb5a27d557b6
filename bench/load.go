package main

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// A load is clients that each send a request as soon as their last is answered.
type load struct {
	clients int
	request func(n int64) error
	most    int64 // requests; 0 is no limit
	sent    atomic.Int64

	// p95 is of the latest round, in seconds.
	p95 float64
}

// rate runs one round, and returns the requests answered in a second.
func (ld *load) rate(period time.Duration) float64 {
	var running sync.WaitGroup
	waits, errs, start := make([][]float64, ld.clients), make([]error, ld.clients), time.Now()
	for c := range ld.clients {
		running.Go(func() {
			for asked := time.Now(); asked.Sub(start) < period && errs[c] == nil; asked = time.Now() {
				n := ld.sent.Add(1)
				if ld.most > 0 && n > ld.most {
					return
				}
				errs[c] = ld.request(n)
				waits[c] = append(waits[c], time.Since(asked).Seconds())
			}
		})
	}
	running.Wait()
	for _, err := range errs {
		check(err)
	}
	all, took := slices.Concat(waits...), time.Since(start)
	ld.p95 = quantile(all, 0.95)
	return float64(len(all)) / took.Seconds()
}

// rates runs loads in turns, after a round to warm each up.
func (l *lab) rates(loads ...*load) []float64 {
	var sides []func() float64
	for _, ld := range loads {
		ld.rate(l.period / 3)
		sides = append(sides, func() float64 { return ld.rate(l.period) })
	}
	return inTurns(l.rounds, sides...)
}

var web = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 128, DisableCompression: true}}

// send makes a request, and reads the answer, which must have the status.
func send(method, url, body string, status int) error {
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	if err != nil {
		return err
	}
	answer, err := web.Do(request)
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	if answer.StatusCode != status {
		text, _ := io.ReadAll(answer.Body)
		return fmt.Errorf("%s %s: %s: %s", method, url, answer.Status, text)
	}
	_, err = io.Copy(io.Discard, answer.Body)
	return err
}
