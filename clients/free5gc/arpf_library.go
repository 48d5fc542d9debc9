package sidf

// #cgo pkg-config: clhsm-arpf
// #include <clhsm/arpf.h>
// #include <stdlib.h>
import "C"

import "unsafe"

// group is what the requests of one call to the library share.
type group struct {
	kind                           Kind
	storageKey, algorithm, network string
}

type question struct {
	group
	key, operatorKey []byte
	sqn              uint64
	amf              [2]byte
	rand             [16]byte
	auts             [14]byte
}

type answer struct {
	Vector
	sqn uint64
}

// arpfLibrary wraps libclhsm-arpf.
type arpfLibrary struct{ handle *C.clhsm_arpf }

func newARPFLibrary(uri string) (token[question, answer], error) {
	var handle *C.clhsm_arpf
	err := withURI(uri, func(uri, text *C.char, room C.size_t) int {
		return int(C.clhsm_arpf_new(uri, nil, 0, &handle, text, room))
	})
	return arpfLibrary{handle}, err
}

func (l arpfLibrary) connect() (route string, err error) {
	return withText(func(text *C.char, room C.size_t) int { return int(C.clhsm_arpf_connect(l.handle, text, room)) })
}

func (l arpfLibrary) free() { C.clhsm_arpf_free(l.handle) }

func (l arpfLibrary) newBatch(int) batch[question, answer] { return vectorBatch(l) }

type vectorBatch arpfLibrary

func (vectorBatch) free() {}

func (b vectorBatch) answer(requests []request[question, answer]) {
	groups := map[group][]*request[question, answer]{}
	for i := range requests {
		groups[requests[i].question.group] = append(groups[requests[i].question.group], &requests[i])
	}
	for shared, members := range groups {
		b.answerGroup(shared, members)
	}
}

func bytesOf(array []C.uint8_t) []byte { return unsafe.Slice((*byte)(&array[0]), len(array)) }

func keyOf(bytes []byte) (key C.clhsm_arpf_key) {
	if len(bytes) <= len(key.bytes) {
		key.size = C.uint32_t(copy(bytesOf(key.bytes[:]), bytes))
	}
	return key
}

func (b vectorBatch) answerGroup(shared group, members []*request[question, answer]) {
	requests := make([]C.clhsm_arpf_request, len(members))
	for i, member := range members {
		q, r := &member.question, &requests[i]
		r.key, r.operator_key = keyOf(q.key), keyOf(q.operatorKey)
		for k := range r.sqn {
			r.sqn[k] = C.uint8_t(q.sqn >> (40 - 8*k))
		}
		copy(bytesOf(r.amf[:]), q.amf[:])
		copy(bytesOf(r.rand[:]), q.rand[:])
		copy(bytesOf(r.auts[:]), q.auts[:])
	}
	names := C.CString(shared.storageKey + "\x00" + shared.algorithm + "\x00" + shared.network)
	defer C.free(unsafe.Pointer(names))
	algorithm := unsafe.Add(unsafe.Pointer(names), len(shared.storageKey)+1)
	context := C.clhsm_arpf_context{
		kind: C.clhsm_arpf_kind(shared.kind), storage_key: names, algorithm: (*C.char)(algorithm),
		network: unsafe.Add(algorithm, len(shared.algorithm)+1), network_size: C.size_t(len(shared.network)),
	}
	answers := make([]C.clhsm_arpf_answer, len(members))
	var text [1024]C.char
	first := C.clhsm_arpf_answer_all(b.handle, &context, &requests[0], &answers[0], C.size_t(len(members)), &text[0],
		C.size_t(len(text)))
	for i, member := range members {
		switch status := answers[i].status; status {
		case C.CLHSM_ARPF_OK:
			member.reply <- result[answer]{answer: answerOf(&answers[i])}
		case first: // the library words only the first failure
			member.reply <- result[answer]{err: arpfError(status, C.GoString(&text[0]))}
		case C.CLHSM_ARPF_BAD_AUTS:
			member.reply <- result[answer]{err: ErrBadAUTS}
		default:
			member.reply <- result[answer]{err: ErrBadRecord}
		}
	}
}

func answerOf(given *C.clhsm_arpf_answer) (a answer) {
	copy(a.RAND[:], bytesOf(given.rand[:]))
	copy(a.AUTN[:], bytesOf(given.autn[:]))
	copy(a.Key[:], bytesOf(given.key[:]))
	a.XRES = append(a.XRES, bytesOf(given.xres[:])[:given.xres_size]...)
	for _, part := range given.sqn {
		a.sqn = a.sqn<<8 | uint64(part)
	}
	return a
}
