package sidf

// #include <clhsm/arpf.h>
// #include <clhsm/sidf.h>
import "C"

import "errors"

// Error says why a request was refused. Its text never holds a SUPI, a key or a PIN.
type Error struct {
	status int
	reason string
}

func (e *Error) Error() string { return e.reason }

// Is lets errors.Is match an error with the variable of its kind.
func (e *Error) Is(target error) bool {
	kind, ok := target.(*Error)
	return ok && kind.status == e.status
}

// IsTemporary reports whether the fault lies with the token, its settings or the context, so that the same request may
// work later. A UDM must then answer with a status of 5xx: after 403, an AMF may tell the phone that its SIM is invalid.
func IsTemporary(err error) bool {
	var known *Error
	if errors.As(err, &known) && known.status < arpfStatus {
		return C.clhsm_sidf_is_temporary(C.clhsm_sidf_status(known.status)) != 0
	}
	if errors.Is(err, ErrBadAUTS) || errors.Is(err, ErrBadNetwork) {
		return false
	}
	return err != nil
}

const (
	arpfStatus   = 0x1000 // sets apart the statuses that are the ARPF library's own
	closedStatus = 0xffff
)

func arpfError(status C.clhsm_arpf_status, reason string) *Error {
	if status >= C.CLHSM_ARPF_UNAVAILABLE {
		return &Error{int(status), reason}
	}
	return &Error{arpfStatus + int(status), reason}
}

// The SUCI is refused.
var (
	ErrMalformed     = &Error{C.CLHSM_SIDF_MALFORMED, "malformed SUCI"}
	ErrUnknownScheme = &Error{C.CLHSM_SIDF_UNKNOWN_SCHEME, "unsupported protection scheme"}
	ErrUnknownKey    = &Error{C.CLHSM_SIDF_UNKNOWN_KEY, "unknown key id"}
	ErrOtherProfile  = &Error{C.CLHSM_SIDF_OTHER_PROFILE, "the key is for the other profile"}
	ErrForbiddenKey  = &Error{C.CLHSM_SIDF_FORBIDDEN_KEY, "the key may not decrypt SUCIs"}
	ErrBadPoint      = &Error{C.CLHSM_SIDF_BAD_POINT, "invalid ephemeral public key"}
	ErrBadMAC        = &Error{C.CLHSM_SIDF_BAD_MAC, "wrong MAC"}
	ErrBadIdentity   = &Error{C.CLHSM_SIDF_BAD_IDENTITY, "the SUCI holds no MSIN or user name"}
	ErrAmbiguousMNC  = &Error{C.CLHSM_SIDF_AMBIGUOUS_MNC, "the NAI does not show the MNC's length"}
)

// There is no vector, or no resynchronisation. Only the first two are the request's fault.
var (
	ErrBadAUTS             = arpfError(C.CLHSM_ARPF_BAD_AUTS, "wrong MAC in AUTS")
	ErrBadNetwork          = arpfError(C.CLHSM_ARPF_BAD_NETWORK, "the network's name has a wrong length")
	ErrBadRecord           = arpfError(C.CLHSM_ARPF_BAD_RECORD, "the subscriber's record is damaged")
	ErrUnknownStorageKey   = arpfError(C.CLHSM_ARPF_UNKNOWN_KEY, "unknown storage key")
	ErrForbiddenStorageKey = arpfError(C.CLHSM_ARPF_FORBIDDEN_KEY, "the storage key may not make this vector")
)

// The token or the program is at fault.
var (
	ErrUnavailable = &Error{C.CLHSM_SIDF_UNAVAILABLE, "the token is unavailable"}
	ErrPINRefused  = &Error{C.CLHSM_SIDF_PIN_REFUSED, "the PIN is wrong"}
	ErrBadCall     = &Error{C.CLHSM_SIDF_BAD_CALL, "bad URI"}
	ErrNoMemory    = &Error{C.CLHSM_SIDF_NO_MEMORY, "there is not enough memory"}
	ErrClosed      = &Error{closedStatus, "the connection is closed"}
)
