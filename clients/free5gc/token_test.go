package sidf_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"clhsm/sidf"
)

// The test keys of TS 33.501 annex C.4, under ids 1 and 2.
const (
	keyA = "c53c22208b61860b06c62e5406a7b330c2b577aa5558981510d128247d38bd1d"
	keyB = "f1ab1074477ebcc7f554ea1c5fc368b1616730155e0041ac447d6301975fecda"
	pin  = "go test pin"
)

func clhsm(input string, arguments ...string) string {
	command := exec.Command("clhsm", arguments...)
	command.Stdin, command.Stderr = strings.NewReader(input), os.Stderr
	output, err := command.Output()
	if err != nil {
		panic(fmt.Sprint("clhsm, which must be on the PATH: ", err))
	}
	return string(output)
}

func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "clhsm")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(home)
	for name, value := range map[string]string{
		"CLHSM_HOME": home, "CLHSM_PIN": pin, "CLHSM_SO_PIN": "go test officer", "CLHSM_SIDF_URI": "pkcs11:token=core",
	} {
		os.Setenv(name, value)
	}
	clhsm("", "init", "--label", "core")
	clhsm(keyA, "key", "import", "--hn-id", "1", "--profile", "A", "-")
	clhsm(keyB, "key", "import", "--hn-id", "2", "--profile", "B", "-")
	clhsm("", "key", "generate", "--hn-id", "7", "--profile", "mlkem1024")
	clhsm("", "key", "generate", "--hn-id", "8", "--profile", "xwing")
	clhsm("", "subscriber", "storage-key", "--label", "first")
	clhsm("", "subscriber", "storage-key", "--label", "second")
	m.Run()
}

func subscribers(keyID string, count int) (supis, sucis []string) {
	for i := 0; i < count; i++ {
		supis = append(supis, fmt.Sprintf("imsi-00101%s%09d", keyID, i))
	}
	return supis, strings.Fields(clhsm(strings.Join(supis, "\n"), "suci", "encrypt", "--hn-id", keyID, "--mnc-digits", "2"))
}

func open(t testing.TB, uri string) *sidf.SIDF {
	t.Helper()
	s, err := sidf.Open(context.Background(), uri)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}
