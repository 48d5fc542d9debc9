package sidf

import (
	"context"
	"os"
	"sync"
)

// shared is a queue that starts at its first use, on the token that the first of some variables names.
type shared[Q, A any] struct {
	once  sync.Once
	queue *queue[Q, A]
	err   error
}

func (s *shared[Q, A]) get(load func(uri string) (token[Q, A], error), variables ...string) (*queue[Q, A], error) {
	s.once.Do(func() {
		uri := "pkcs11:"
		for _, name := range variables {
			if value := os.Getenv(name); value != "" {
				uri = value
				break
			}
		}
		s.queue, _, s.err = start(uri, load)
	})
	return s.queue, s.err
}

var (
	sharedSIDF shared[string, string]
	sharedARPF shared[question, answer]
)

// ToSupi is SIDF.ToSupi on the token that CLHSM_SIDF_URI names, or without that on clhsm's only partition.
// The first call logs in.
func ToSupi(ctx context.Context, supiOrSuci string) (string, error) {
	q, err := sharedSIDF.get(newLibrary, "CLHSM_SIDF_URI")
	if err != nil {
		return "", err
	}
	return (&SIDF{q}).ToSupi(ctx, supiOrSuci)
}

// GenerateAuthData is ARPF.GenerateAuthData on the token that CLHSM_ARPF_URI names, or else on that of ToSupi.
func GenerateAuthData(ctx context.Context, supi string, subscription, request any, storeSQN func(sqn string) error) (int, any) {
	q, err := sharedARPF.get(newARPFLibrary, "CLHSM_ARPF_URI", "CLHSM_SIDF_URI")
	if err != nil {
		return problemWith(err)
	}
	return (&ARPF{q}).GenerateAuthData(ctx, supi, subscription, request, storeSQN)
}
