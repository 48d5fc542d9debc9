//go:build go1.20

package sidf_test

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/ecdh"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// plainToSupi is profile A on Go's own library, with its key parsed once.
func plainToSupi(key *ecdh.PrivateKey, suci string) (string, error) {
	fields := strings.Split(suci, "-")
	output, err := hex.DecodeString(fields[7])
	if err != nil {
		return "", err
	}
	point, text, tag := output[:32], output[32:len(output)-8], output[len(output)-8:]
	peer, err := ecdh.X25519().NewPublicKey(point)
	if err != nil {
		return "", err
	}
	secret, err := key.ECDH(peer)
	if err != nil {
		return "", err
	}
	input := append(append(secret, 0, 0, 0, 1), point...)
	first := sha256.Sum256(input)
	input[35] = 2
	second := sha256.Sum256(input)
	mac := hmac.New(sha256.New, second[:])
	mac.Write(text)
	block, err := aes.NewCipher(first[:16])
	if err != nil || !hmac.Equal(mac.Sum(nil)[:8], tag) {
		return "", errors.New("wrong MAC")
	}
	cipher.NewCTR(block, first[16:]).XORKeyStream(text, text)
	for i, pair := range text {
		text[i] = pair<<4 | pair>>4
	}
	return "imsi-" + fields[2] + fields[3] + strings.TrimSuffix(hex.EncodeToString(text), "f"), nil
}

// BenchmarkProfileA has 1,000 goroutines de-conceal distinct SUCIs, and checks every answer.
func BenchmarkProfileA(b *testing.B) {
	supis, sucis := subscribers("1", 16384)
	measure := func(name string, toSupi func(string) (string, error)) {
		b.Run(name, func(b *testing.B) {
			var taken atomic.Int64
			var all sync.WaitGroup
			for goroutine := 0; goroutine < 1000; goroutine++ {
				all.Add(1)
				go func() {
					defer all.Done()
					for n := int(taken.Add(1)); n <= b.N; n = int(taken.Add(1)) {
						if got, err := toSupi(sucis[n%len(sucis)]); got != supis[n%len(sucis)] {
							b.Error(got, err)
						}
					}
				}()
			}
			all.Wait()
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "SUCIs/s")
		})
	}

	bytes, _ := hex.DecodeString(keyA)
	key, err := ecdh.X25519().NewPrivateKey(bytes)
	if err != nil {
		b.Fatal(err)
	}
	measure("ecdh", func(suci string) (string, error) { return plainToSupi(key, suci) })
	s := open(b, "pkcs11:")
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	measure("clhsm", func(suci string) (string, error) { return s.ToSupi(ctx, suci) })
}
