package sidf

import (
	"context"
	"encoding/hex"
	"strings"
)

// Kind says which vector is wanted.
type Kind int

const (
	FiveGAKA    Kind = iota // with XRES* and K_AUSF
	EAPAKAPrime             // with CK' and IK'
	EPS                     // with K_ASME; its network is a PLMN id of three bytes
	UMTS                    // with CK and IK; it has no network
	resync
)

// Subscriber is a record as `clhsm subscriber import` prints it, with TS 29.505's names.
type Subscriber struct {
	EncPermanentKey       string `json:"encPermanentKey"`
	EncOpcKey             string `json:"encOpcKey"`
	EncTopcKey            string `json:"encTopcKey"`
	ProtectionParameterID string `json:"protectionParameterId"`
	AlgorithmID           string `json:"algorithmId"`
}

// Vector is an authentication vector.
type Vector struct {
	RAND [16]byte
	AUTN [16]byte
	Key  [32]byte // K_AUSF, CK' and IK', K_ASME, or CK and IK
	XRES []byte   // or XRES*
}

// IsWrapped reports whether an encPermanentKey has the length of a wrapped key, and not that of a plain one.
func IsWrapped(key string) bool { return len(key) == 48 || len(key) == 80 }

// ARPF is a connection to a token, for vectors. Any number of goroutines may use it, and their requests are batched.
type ARPF struct{ queue *queue[question, answer] }

// OpenARPF logs in to the token that a PKCS#11 URI (RFC 7512) names.
func OpenARPF(ctx context.Context, uri string) (*ARPF, error) {
	q, err := open(ctx, uri, newARPFLibrary)
	if err != nil {
		return nil, err
	}
	return &ARPF{q}, nil
}

// Close fails the requests that are waiting, and logs out once the token has finished its batches.
func (a *ARPF) Close() { a.queue.close() }

// Vector makes one with a fresh RAND. Only the low 48 bits of sqn count.
// The error is an *Error, or the context's if that ends first.
func (a *ARPF) Vector(ctx context.Context, s Subscriber, kind Kind, network string, sqn uint64, amf [2]byte) (Vector, error) {
	if kind < FiveGAKA || kind > UMTS {
		return Vector{}, ErrBadCall
	}
	given, err := a.ask(ctx, s, question{group: group{kind: kind, network: network}, sqn: sqn, amf: amf})
	return given.Vector, err
}

// Resynchronise returns the highest SQN that the SIM has accepted, from the AUTS with which it answered that RAND.
func (a *ARPF) Resynchronise(ctx context.Context, s Subscriber, rand [16]byte, auts [14]byte) (uint64, error) {
	given, err := a.ask(ctx, s, question{group: group{kind: resync}, rand: rand, auts: auts})
	return given.sqn, err
}

func (a *ARPF) ask(ctx context.Context, s Subscriber, q question) (answer, error) {
	if s.EncTopcKey != "" {
		s.EncOpcKey = s.EncTopcKey
	}
	var keyErr, operatorErr error
	q.key, keyErr = hex.DecodeString(s.EncPermanentKey)
	q.operatorKey, operatorErr = hex.DecodeString(s.EncOpcKey)
	if keyErr != nil || operatorErr != nil || strings.ContainsRune(s.ProtectionParameterID+s.AlgorithmID, 0) {
		return answer{}, ErrBadRecord
	}
	q.storageKey, q.algorithm = s.ProtectionParameterID, s.AlgorithmID
	return a.queue.ask(ctx, q)
}
