package sidf

import (
	"context"
	"runtime"
	"sync"
)

const (
	queueLength  = 65536
	largestBatch = 16384
	goodBatch    = 128 // fills the vector lanes of a few cores
	mostYields   = 4
	// A token with no batches does one request at a time for each of these, and may be across a network.
	mostWorkers = 32
)

type request[Q, A any] struct {
	ctx      context.Context
	question Q
	reply    chan result[A]
}

type result[A any] struct {
	answer A
	err    error
}

// token wraps one of the C libraries. Its calls block an OS thread.
type token[Q, A any] interface {
	connect() (route string, err error)
	newBatch(limit int) batch[Q, A]
	free()
}

type batch[Q, A any] interface {
	// answer replies to each of the requests, of which there is at least one.
	answer(requests []request[Q, A])
	free()
}

// Callers wait on a channel, and a few workers take whatever has piled up to the token as one batch. So no request
// waits for company, and none holds an OS thread.
type queue[Q, A any] struct {
	token    token[Q, A]
	requests chan request[Q, A]
	closed   chan struct{}
	closing  sync.Once
	running  sync.WaitGroup
}

func open[Q, A any](ctx context.Context, uri string, load func(uri string) (token[Q, A], error)) (*queue[Q, A], error) {
	q, loggedIn, err := start(uri, load)
	if err != nil {
		return nil, err
	}
	select {
	case err = <-loggedIn:
	case <-ctx.Done():
		go q.close()
		return nil, ctx.Err()
	}
	if err != nil {
		q.close()
		return nil, err
	}
	return q, nil
}

// start logs in in the background. The queue serves even if that fails, since the library tries again by itself.
func start[Q, A any](uri string, load func(uri string) (token[Q, A], error)) (*queue[Q, A], <-chan error, error) {
	library, err := load(uri)
	if err != nil {
		return nil, nil, err
	}
	q := &queue[Q, A]{token: library, requests: make(chan request[Q, A], queueLength), closed: make(chan struct{})}
	loggedIn := make(chan error, 1)
	q.running.Add(1)
	go func() {
		defer q.running.Done()
		route, err := library.connect()
		loggedIn <- err
		if err != nil {
			// One worker will do until the token is there and its route is known.
			q.serve(largestBatch, func() bool {
				route, err = library.connect()
				return err != nil
			})
		}
		if err == nil {
			q.startWorkers(route)
		}
	}()
	return q, loggedIn, nil
}

func (q *queue[Q, A]) startWorkers(route string) {
	workers, limit := mostWorkers, 1
	if route == "batch" {
		// The module spreads a batch over the cores itself. A second one fills the gaps between two.
		workers, limit = 2+runtime.GOMAXPROCS(0)/8, largestBatch
	}
	q.running.Add(workers)
	for i := 0; i < workers; i++ {
		go func() {
			defer q.running.Done()
			q.serve(limit, func() bool { return true })
		}()
	}
}

// serve answers batches of up to limit requests, until the queue is closed or goOn is false after one.
func (q *queue[Q, A]) serve(limit int, goOn func() bool) {
	batch := q.token.newBatch(limit)
	defer batch.free()
	var gathered []request[Q, A]
	for {
		select {
		case <-q.closed:
			return
		case first := <-q.requests:
			gathered = q.gather(gathered[:0], first, limit)
		}
		if len(gathered) > 0 {
			batch.answer(gathered)
		}
		for i := range gathered {
			gathered[i] = request[Q, A]{} // a context can hold much
		}
		if !goOn() {
			return
		}
	}
}

// gather takes the requests that are waiting, and drops those whose callers have gone.
func (q *queue[Q, A]) gather(gathered []request[Q, A], next request[Q, A], limit int) []request[Q, A] {
	for yields := 0; ; {
		if next.ctx.Err() == nil {
			gathered = append(gathered, next)
		}
		if len(gathered) == limit {
			return gathered
		}
		// Goroutines that are ready to run may be about to ask. If there are none, this costs nothing.
		for ; len(q.requests) == 0 && len(gathered) < goodBatch && yields < mostYields; yields++ {
			runtime.Gosched()
		}
		select {
		case next = <-q.requests:
		default:
			return gathered
		}
	}
}

func (q *queue[Q, A]) ask(ctx context.Context, question Q) (none A, err error) {
	reply := make(chan result[A], 1)
	asked, requests := request[Q, A]{ctx, question, reply}, q.requests
	select {
	case requests <- asked: // far cheaper than the select below
		requests = nil
	default:
	}
	for {
		select {
		case requests <- asked:
			requests = nil
		case given := <-reply:
			return given.answer, given.err
		case <-ctx.Done():
			return none, ctx.Err()
		case <-q.closed:
			return none, ErrClosed
		}
	}
}

func (q *queue[Q, A]) close() {
	q.closing.Do(func() {
		close(q.closed)
		q.running.Wait()
		q.token.free()
	})
}
