// Package sidf de-conceals 5G SUCIs in a PKCS#11 token. Its ToSupi stands in for the one in free5GC's UDM.
//
// Callers wait on a channel, and a few workers take whatever has piled up to the token as one batch. So no request
// waits for company, and none holds an OS thread.
package sidf

import (
	"context"
	"runtime"
	"strings"
	"sync"
)

const (
	queueLength  = 65536
	largestBatch = 16384
	goodBatch    = 128 // fills the vector lanes of a few cores
	mostYields   = 4
	// A token with no batches does one SUCI at a time for each of these, and may be across a network.
	mostWorkers = 32
)

type request struct {
	ctx   context.Context
	suci  string
	reply chan result
}

type result struct {
	supi string
	err  error
}

// SIDF is a connection to a token. Any number of goroutines may use it.
type SIDF struct {
	library  library
	requests chan request
	closed   chan struct{}
	closing  sync.Once
	running  sync.WaitGroup
}

// Open logs in to the token that a PKCS#11 URI (RFC 7512) names.
func Open(ctx context.Context, uri string) (*SIDF, error) {
	s, loggedIn, err := start(uri)
	if err != nil {
		return nil, err
	}
	select {
	case err = <-loggedIn:
	case <-ctx.Done():
		go s.Close()
		return nil, ctx.Err()
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// start logs in in the background. The SIDF serves even if that fails, since the library tries again by itself.
func start(uri string) (*SIDF, <-chan error, error) {
	library, err := newLibrary(uri)
	if err != nil {
		return nil, nil, err
	}
	s := &SIDF{library: library, requests: make(chan request, queueLength), closed: make(chan struct{})}
	loggedIn := make(chan error, 1)
	s.running.Add(1)
	go func() {
		defer s.running.Done()
		route, err := library.connect()
		loggedIn <- err
		if err != nil {
			// One worker will do until the token is there and its route is known.
			s.serve(largestBatch, func() bool {
				route, err = library.connect()
				return err != nil
			})
		}
		if err == nil {
			s.startWorkers(route)
		}
	}()
	return s, loggedIn, nil
}

func (s *SIDF) startWorkers(route string) {
	workers, limit := mostWorkers, 1
	if route == "batch" {
		// The module spreads a batch over the cores itself. A second one fills the gaps between two.
		workers, limit = 2+runtime.GOMAXPROCS(0)/8, largestBatch
	}
	s.running.Add(workers)
	for i := 0; i < workers; i++ {
		go func() {
			defer s.running.Done()
			s.serve(limit, func() bool { return true })
		}()
	}
}

// serve answers batches of up to limit requests, until the SIDF is closed or goOn is false after one.
func (s *SIDF) serve(limit int, goOn func() bool) {
	batch := s.library.newBatch(limit)
	defer batch.free()
	var gathered []request
	for {
		select {
		case <-s.closed:
			return
		case first := <-s.requests:
			gathered = s.gather(gathered[:0], first, limit)
		}
		if len(gathered) > 0 {
			batch.answer(gathered)
		}
		for i := range gathered {
			gathered[i] = request{} // a context can hold much
		}
		if !goOn() {
			return
		}
	}
}

// gather takes the requests that are waiting, and drops those whose callers have gone.
func (s *SIDF) gather(gathered []request, next request, limit int) []request {
	for yields := 0; ; {
		if next.ctx.Err() == nil {
			gathered = append(gathered, next)
		}
		if len(gathered) == limit {
			return gathered
		}
		// Goroutines that are ready to run may be about to ask. If there are none, this costs nothing.
		for ; len(s.requests) == 0 && len(gathered) < goodBatch && yields < mostYields; yields++ {
			runtime.Gosched()
		}
		select {
		case next = <-s.requests:
		default:
			return gathered
		}
	}
}

// ToSupi turns a SUCI into its SUPI, and returns a SUPI as it is.
// The error is an *Error, or the context's if that ends first.
func (s *SIDF) ToSupi(ctx context.Context, supiOrSuci string) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	if isSupi(supiOrSuci) {
		return supiOrSuci, nil
	}
	if len(supiOrSuci) > maxSuci {
		supiOrSuci = supiOrSuci[:maxSuci+1] // enough for the library to refuse
	}
	reply := make(chan result, 1)
	asked, queue := request{ctx, supiOrSuci, reply}, s.requests
	select {
	case queue <- asked: // far cheaper than the select below
		queue = nil
	default:
	}
	for {
		select {
		case queue <- asked:
			queue = nil
		case answer := <-reply:
			return answer.supi, answer.err
		case <-ctx.Done():
			return "", ctx.Err()
		case <-s.closed:
			return "", ErrClosed
		}
	}
}

// Close fails the requests that are waiting, and logs out once the token has finished its batches.
func (s *SIDF) Close() {
	s.closing.Do(func() {
		close(s.closed)
		s.running.Wait()
		s.library.free()
	})
}

// A SUCI in NAI form may have the prefix nai- too. free5GC's AMF writes one as nai-1- and hex, with no realm in sight.
func isSupi(text string) bool {
	if strings.HasPrefix(text, "nai-1-") && !strings.Contains(text, "@") {
		return false
	}
	if strings.HasPrefix(text, "nai-type") && strings.Contains(text, ".schid") {
		return false
	}
	for _, prefix := range [...]string{"imsi-", "nai-", "gli-", "gci-"} {
		if strings.HasPrefix(text, prefix) {
			return true
		}
	}
	return false
}
