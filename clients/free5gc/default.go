package sidf

import (
	"context"
	"os"
	"sync"
)

var shared struct {
	once sync.Once
	sidf *SIDF
	err  error
}

// ToSupi is SIDF.ToSupi on the token that CLHSM_SIDF_URI names, or without that on clhsm's only partition.
// The first call logs in.
func ToSupi(ctx context.Context, supiOrSuci string) (string, error) {
	shared.once.Do(func() {
		uri := os.Getenv("CLHSM_SIDF_URI")
		if uri == "" {
			uri = "pkcs11:"
		}
		shared.sidf, _, shared.err = start(uri)
	})
	if shared.err != nil {
		return "", shared.err
	}
	return shared.sidf.ToSupi(ctx, supiOrSuci)
}
