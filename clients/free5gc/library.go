package sidf

/*
#cgo pkg-config: clhsm-sidf
#include <clhsm/sidf.h>
#include <stdlib.h>

typedef struct {
    const char* text;
    size_t size;
    clhsm_sidf_status status;
} answer;

// One call for a whole batch, since each call into C makes Go's scheduler do some work.
static clhsm_sidf_status run(clhsm_sidf_batch* batch, const char* sucis, answer* items, size_t count) {
    clhsm_sidf_batch_clear(batch);
    for (size_t i = 0; i < count; sucis += items[i++].size) {
        const clhsm_sidf_status status = clhsm_sidf_batch_add(batch, CLHSM_SIDF_TEXT, sucis, items[i].size);
        if (status != CLHSM_SIDF_OK) return status;
    }
    clhsm_sidf_batch_run(batch, NULL, 0); // a failure shows in the answers
    for (size_t i = 0; i < count; i++)
        items[i].status = clhsm_sidf_batch_answer(batch, i, &items[i].text, &items[i].size);
    return CLHSM_SIDF_OK;
}
*/
import "C"

import (
	"strings"
	"unsafe"
)

const maxSuci = C.CLHSM_SIDF_MAX_SUCI

// library wraps libclhsm-sidf.
type library struct{ handle *C.clhsm_sidf }

// withText gives a function of either library room for its result or its reason.
func withText(call func(text *C.char, room C.size_t) int) (string, error) {
	var text [1024]C.char
	if status := call(&text[0], C.size_t(len(text))); status != 0 {
		return "", &Error{status, C.GoString(&text[0])}
	}
	return C.GoString(&text[0]), nil
}

func withURI(uri string, call func(uri, text *C.char, room C.size_t) int) error {
	if strings.ContainsRune(uri, 0) {
		return ErrBadCall
	}
	given := C.CString(uri)
	defer C.free(unsafe.Pointer(given))
	_, err := withText(func(text *C.char, room C.size_t) int { return call(given, text, room) })
	return err
}

func newLibrary(uri string) (token[string, string], error) {
	var handle *C.clhsm_sidf
	err := withURI(uri, func(uri, text *C.char, room C.size_t) int {
		return int(C.clhsm_sidf_new(uri, nil, 0, &handle, text, room))
	})
	return library{handle}, err
}

func (l library) connect() (route string, err error) {
	return withText(func(text *C.char, room C.size_t) int { return int(C.clhsm_sidf_connect(l.handle, text, room)) })
}

func (l library) free() { C.clhsm_sidf_free(l.handle) }

type suciBatch struct {
	handle *C.clhsm_sidf_batch
	sucis  []byte
	items  []C.answer
}

// The items are in C's memory, which cgo need not search for pointers at each call.
func (l library) newBatch(limit int) batch[string, string] {
	items := (*C.answer)(C.malloc(C.size_t(limit) * C.sizeof_answer))
	return &suciBatch{handle: C.clhsm_sidf_batch_new(l.handle), items: unsafe.Slice(items, limit)}
}

func (b *suciBatch) free() {
	C.clhsm_sidf_batch_free(b.handle)
	C.free(unsafe.Pointer(&b.items[0]))
}

func (b *suciBatch) answer(requests []request[string, string]) {
	b.sucis = b.sucis[:0]
	for i, r := range requests {
		b.sucis = append(b.sucis, r.question...)
		b.items[i].size = C.size_t(len(r.question))
	}
	b.sucis = append(b.sucis, 0) // so that it has an address
	status := C.run(b.handle, (*C.char)(unsafe.Pointer(&b.sucis[0])), &b.items[0], C.size_t(len(requests)))
	for i, r := range requests {
		if status != C.CLHSM_SIDF_OK {
			r.reply <- result[string]{err: ErrNoMemory}
		} else if text := C.GoStringN(b.items[i].text, C.int(b.items[i].size)); b.items[i].status == C.CLHSM_SIDF_OK {
			r.reply <- result[string]{answer: text}
		} else {
			r.reply <- result[string]{err: &Error{int(b.items[i].status), text}}
		}
	}
}
