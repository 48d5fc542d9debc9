package sidf

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
)

const (
	sqnMask = 1<<48 - 1
	// After a resynchronisation, the next SEQ and the next IND (TS 33.102 annex C.3.4), as free5GC has it.
	resyncStep = 32 + 1
)

// What is needed of TS 29.505's AuthenticationSubscription, and of TS 29.503's AuthenticationInfoRequest.
type (
	subscription struct {
		Subscriber
		AuthenticationMethod          string
		AuthenticationManagementField string
		SequenceNumber                struct{ SQN string }
	}
	infoRequest struct {
		ServingNetworkName    string
		ResynchronizationInfo *struct{ RAND, AUTS string }
	}
)

// GenerateAuthData answers Nudm_UEAuthentication's request for a subscriber whose keys are wrapped. It returns the
// HTTP status, and the body to send as JSON. The subscription and the request are the core's own structures, which are
// read through their JSON names. storeSQN is called with the next SQN once there is a vector, so a failure uses none up.
func (a *ARPF) GenerateAuthData(ctx context.Context, supi string, coreSubscription, coreRequest any, storeSQN func(sqn string) error) (int, any) {
	var s subscription
	var r infoRequest
	if !reread(coreSubscription, &s) || !reread(coreRequest, &r) {
		return problemWith(ErrBadCall)
	}
	sqn, sqnErr := strconv.ParseUint(s.SequenceNumber.SQN, 16, 64)
	amf, amfErr := strconv.ParseUint(s.AuthenticationManagementField, 16, 16)
	if sqnErr != nil || amfErr != nil {
		return problemWith(errors.New("the subscriber's record has no SQN or no AMF in hex"))
	}
	if info := r.ResynchronizationInfo; info != nil {
		var rand [16]byte
		var auts [14]byte
		if !fill(rand[:], info.RAND) || !fill(auts[:], info.AUTS) {
			return problemWith(ErrBadAUTS)
		}
		accepted, err := a.Resynchronise(ctx, s.Subscriber, rand, auts)
		if err != nil {
			return problemWith(err)
		}
		sqn = accepted + resyncStep
	}
	kind := EAPAKAPrime
	if s.AuthenticationMethod == "5G_AKA" {
		kind = FiveGAKA
	}
	v, err := a.Vector(ctx, s.Subscriber, kind, r.ServingNetworkName, sqn, [2]byte{byte(amf >> 8), byte(amf)})
	if err == nil {
		err = storeSQN(fmt.Sprintf("%012x", (sqn+1)&sqnMask))
	}
	if err != nil {
		return problemWith(err)
	}

	text := hex.EncodeToString
	method, vector := "5G_AKA", map[string]string{"avType": "5G_HE_AKA", "xresStar": text(v.XRES), "kausf": text(v.Key[:])}
	if kind == EAPAKAPrime {
		method = "EAP_AKA_PRIME"
		vector = map[string]string{"avType": method, "xres": text(v.XRES), "ckPrime": text(v.Key[:16]), "ikPrime": text(v.Key[16:])}
	}
	vector["rand"], vector["autn"] = text(v.RAND[:]), text(v.AUTN[:])
	return http.StatusOK, map[string]any{"authType": method, "supi": supi, "authenticationVector": vector}
}

func reread(from, into any) bool {
	text, err := json.Marshal(from)
	return err == nil && json.Unmarshal(text, into) == nil
}

func fill(target []byte, text string) bool {
	bytes, err := hex.DecodeString(text)
	return err == nil && len(bytes) == len(target) && copy(target, bytes) > 0
}

// After 403 an AMF may tell the phone that its SIM is invalid, so only the SIM's own fault gets that.
func problemWith(err error) (int, any) {
	status, cause := http.StatusInternalServerError, "SYSTEM_FAILURE"
	if errors.Is(err, ErrBadAUTS) {
		status, cause = http.StatusForbidden, "AUTHENTICATION_REJECTED"
	} else if errors.Is(err, ErrBadNetwork) {
		status, cause = http.StatusBadRequest, "MANDATORY_IE_INCORRECT"
	}
	return status, map[string]any{"status": status, "cause": cause, "detail": err.Error()}
}
