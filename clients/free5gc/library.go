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

// library and batch wrap libclhsm-sidf. Their calls block an OS thread.
type library struct{ handle *C.clhsm_sidf }

// withText gives a function of the library room for its result or its reason.
func withText(call func(text *C.char, room C.size_t) C.clhsm_sidf_status) (string, error) {
	var text [1024]C.char
	if status := call(&text[0], C.size_t(len(text))); status != C.CLHSM_SIDF_OK {
		return "", &Error{status, C.GoString(&text[0])}
	}
	return C.GoString(&text[0]), nil
}

func newLibrary(uri string) (library, error) {
	if strings.ContainsRune(uri, 0) {
		return library{}, ErrBadCall
	}
	given := C.CString(uri)
	defer C.free(unsafe.Pointer(given))
	var handle *C.clhsm_sidf
	_, err := withText(func(text *C.char, room C.size_t) C.clhsm_sidf_status {
		return C.clhsm_sidf_new(given, nil, 0, &handle, text, room)
	})
	return library{handle}, err
}

func (l library) connect() (route string, err error) {
	return withText(func(text *C.char, room C.size_t) C.clhsm_sidf_status {
		return C.clhsm_sidf_connect(l.handle, text, room)
	})
}

func (l library) free() { C.clhsm_sidf_free(l.handle) }

type batch struct {
	handle *C.clhsm_sidf_batch
	sucis  []byte
	items  []C.answer
}

// The items are in C's memory, which cgo need not search for pointers at each call.
func (l library) newBatch(limit int) *batch {
	items := (*C.answer)(C.malloc(C.size_t(limit) * C.sizeof_answer))
	return &batch{handle: C.clhsm_sidf_batch_new(l.handle), items: unsafe.Slice(items, limit)}
}

func (b *batch) free() {
	C.clhsm_sidf_batch_free(b.handle)
	C.free(unsafe.Pointer(&b.items[0]))
}

// answer replies to each of the requests, of which there is at least one.
func (b *batch) answer(requests []request) {
	b.sucis = b.sucis[:0]
	for i, r := range requests {
		b.sucis = append(b.sucis, r.suci...)
		b.items[i].size = C.size_t(len(r.suci))
	}
	b.sucis = append(b.sucis, 0) // so that it has an address
	status := C.run(b.handle, (*C.char)(unsafe.Pointer(&b.sucis[0])), &b.items[0], C.size_t(len(requests)))
	for i, r := range requests {
		if status != C.CLHSM_SIDF_OK {
			r.reply <- result{err: ErrNoMemory}
		} else if text := C.GoStringN(b.items[i].text, C.int(b.items[i].size)); b.items[i].status == C.CLHSM_SIDF_OK {
			r.reply <- result{supi: text}
		} else {
			r.reply <- result{err: &Error{b.items[i].status, text}}
		}
	}
}
