// Package sidf does a UDM's work with keys in a PKCS#11 token. It de-conceals SUCIs, and makes authentication vectors
// from subscriber keys that stay wrapped.
package sidf

import (
	"context"
	"strings"
)

// SIDF is a connection to a token, for SUCIs. Any number of goroutines may use it.
type SIDF struct{ queue *queue[string, string] }

// Open logs in to the token that a PKCS#11 URI (RFC 7512) names.
func Open(ctx context.Context, uri string) (*SIDF, error) {
	q, err := open(ctx, uri, newLibrary)
	if err != nil {
		return nil, err
	}
	return &SIDF{q}, nil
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
	return s.queue.ask(ctx, supiOrSuci)
}

// Close fails the requests that are waiting, and logs out once the token has finished its batches.
func (s *SIDF) Close() { s.queue.close() }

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
