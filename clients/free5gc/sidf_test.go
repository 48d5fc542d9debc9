package sidf_test

import (
	"context"
	"encoding/hex"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"strings"
	"sync"
	"syscall"
	"testing"

	"clhsm/sidf"
)

const (
	outputA = "b2e92f836055a255837debf850b528997ce0201cb82adfe4be1f587d07d8457dcb02352410cddd9e730ef3fa87"
	outputB = "039aab8376597021e855679a9778ea0b67396e68c66df32c0f41e9acca2da9b9d146a33fc2716ac7dae96aa30a4d"
	start   = "suci-0-274-012-678-"
)

func TestExamplesAndSupisComeOutRight(t *testing.T) {
	for given, want := range map[string]string{
		start + "1-1-" + outputA:             "imsi-274012001002086",
		start + "2-2-" + outputB:             "imsi-274012001002086",
		"suci-0-208-93-0-0-0-00007487":       "imsi-2089300007487",
		"imsi-001011234567891":               "imsi-001011234567891",
		"nai-typesetter@example.org":         "nai-typesetter@example.org",
		"nai-type1.rid1.schid0.useridme@a.b": "nai-me@a.b",
		"nai-1-" + hex.EncodeToString([]byte("type1.rid1.schid0.useridme@a.b")): "nai-me@a.b",
		"nai-1-me@a.b": "nai-1-me@a.b",
	} {
		if got, err := sidf.ToSupi(context.Background(), given); got != want || err != nil {
			t.Errorf("%s gave %q, %v", given, got, err)
		}
	}
}

func TestQuantumSafeSchemes(t *testing.T) {
	for _, keyID := range []string{"7", "8"} {
		supis, sucis := subscribers(keyID, 3)
		for i, suci := range sucis {
			if got, err := sidf.ToSupi(context.Background(), suci); got != supis[i] {
				t.Errorf("wanted %s, got %q, %v", supis[i], got, err)
			}
		}
	}
}

func TestEachRefusalHasItsKind(t *testing.T) {
	for given, want := range map[string]error{
		"":                                        sidf.ErrMalformed,
		start + "1-1-" + outputA + "\x00":         sidf.ErrMalformed,
		strings.Repeat("a", 1<<20):                sidf.ErrMalformed,
		start + "5-1-" + outputA:                  sidf.ErrUnknownScheme,
		start + "1-9-" + outputA:                  sidf.ErrUnknownKey,
		start + "1-2-" + outputA:                  sidf.ErrOtherProfile,
		start + "1-1-" + outputA + "00":           sidf.ErrBadMAC,
		start + "1-1-" + strings.Repeat("00", 45): sidf.ErrBadPoint,
		start + "0-0-12x":                         sidf.ErrBadIdentity,
	} {
		got, err := sidf.ToSupi(context.Background(), given)
		if got != "" || !errors.Is(err, want) || errors.Is(err, sidf.ErrClosed) || sidf.IsTemporary(err) {
			t.Errorf("%.40q gave %q, %v", given, got, err)
		}
	}
}

func TestAFailureThatIsNotTheSubscribersIsTemporary(t *testing.T) {
	nai := "type0.rid0.schid0.userid123456789@5gc.mnc015.mcc234.3gppnetwork.org"
	supi, ambiguous := sidf.ToSupi(context.Background(), nai)
	if supi != "" || !errors.Is(ambiguous, sidf.ErrAmbiguousMNC) {
		t.Errorf("got %q, %v", supi, ambiguous)
	}
	if supi, err := open(t, "pkcs11:?x-mnc-digits=2").ToSupi(context.Background(), nai); supi != "imsi-23415123456789" {
		t.Errorf("got %q, %v", supi, err)
	}
	_, unavailable := sidf.Open(context.Background(), "pkcs11:token=other")
	for _, err := range []error{ambiguous, unavailable, sidf.ErrPINRefused, sidf.ErrClosed, context.DeadlineExceeded} {
		if !sidf.IsTemporary(err) {
			t.Errorf("%v is not temporary", err)
		}
	}
	if sidf.IsTemporary(nil) {
		t.Error("success is a temporary failure")
	}
}

func TestEachGoroutineGetsItsOwnAnswerWithoutAThread(t *testing.T) {
	supis, sucis := subscribers("1", 1500)
	moreSupis, moreSucis := subscribers("2", 500)
	supis, sucis = append(supis, moreSupis...), append(sucis, moreSucis...)
	for _, route := range []string{"batch", "ecdh"} {
		s := open(t, "pkcs11:?x-route="+route)
		var all sync.WaitGroup
		for i := range sucis {
			all.Add(1)
			go func(i int) {
				defer all.Done()
				if got, err := s.ToSupi(context.Background(), sucis[i]); got != supis[i] {
					t.Errorf("%s: wanted %s, got %q, %v", route, supis[i], got, err)
				}
			}(i)
		}
		all.Wait()
	}
	if threads := pprof.Lookup("threadcreate").Count(); threads > 64+2*runtime.GOMAXPROCS(0) {
		t.Errorf("%d threads for %d requests", threads, len(sucis))
	}
}

func TestACallerLeavesWhenItsContextEnds(t *testing.T) {
	s := open(t, "pkcs11:")
	supis, sucis := subscribers("1", 1)
	var all sync.WaitGroup
	for i := 0; i < 1000; i++ {
		ctx, cancel := context.WithCancel(context.Background())
		all.Add(1)
		go func() {
			defer all.Done()
			if got, err := s.ToSupi(ctx, sucis[0]); got != supis[0] && !errors.Is(err, context.Canceled) {
				t.Errorf("got %q, %v", got, err)
			}
		}()
		runtime.Gosched()
		cancel()
		if _, err := s.ToSupi(ctx, sucis[0]); !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
	}
	all.Wait()
	if got, err := s.ToSupi(context.Background(), sucis[0]); got != supis[0] {
		t.Error(got, err)
	}
}

func TestClosingFailsLaterCalls(t *testing.T) {
	s := open(t, "pkcs11:")
	s.Close()
	if _, err := s.ToSupi(context.Background(), start+"1-1-"+outputA); !errors.Is(err, sidf.ErrClosed) {
		t.Error(err)
	}
}

func TestOpenSaysWhatIsWrong(t *testing.T) {
	for uri, want := range map[string]error{
		"http://localhost":   sidf.ErrBadCall,
		"pkcs11:token=other": sidf.ErrUnavailable,
	} {
		if s, err := sidf.Open(context.Background(), uri); s != nil || !errors.Is(err, want) {
			t.Errorf("%s gave %v", uri, err)
		}
	}
}

// A pipe for a PIN file holds the login up for as long as the test likes.
func TestAContextEndsTheWaitForATokenThatHangs(t *testing.T) {
	const variable = "CLHSM_TEST_PIN_PIPE"
	if pipe := os.Getenv(variable); pipe != "" {
		os.Setenv("CLHSM_SIDF_URI", "pkcs11:?pin-source="+pipe)
		ctx, cancel := context.WithCancel(context.Background())
		opened := make(chan *os.File, 1)
		go func() {
			writer, _ := os.OpenFile(pipe, os.O_WRONLY, 0) // returns once the library is reading
			opened <- writer
			cancel()
		}()
		if _, err := sidf.ToSupi(ctx, start+"1-1-"+outputA); !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
		writer := <-opened
		if _, err := writer.WriteString(pin); err != nil || writer.Close() != nil {
			t.Fatal(err)
		}
		if got, err := sidf.ToSupi(context.Background(), start+"1-1-"+outputA); got != "imsi-274012001002086" {
			t.Fatal(got, err)
		}
		return
	}
	// A login is the whole process's, so this needs a process that has none yet.
	pipe := filepath.Join(t.TempDir(), "pin")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv(variable, pipe)
	if output, err := exec.Command(os.Args[0], "-test.run", t.Name()).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}
