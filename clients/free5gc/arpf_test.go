package sidf_test

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"clhsm/sidf"
)

// TS 35.208 test set 1. Osmocom's SIM made this AUTS, for a SQN of 0x1234.
const (
	card     = "imsi,ki,opc\n001010000000001,465b5ce8b199b49faa5f0a2ee238a6bc,cd63cb71954a9f4e48a5994e37a02baf\n"
	cardRAND = "23553cbe9637a89d218ae64dae47bf35"
	cardAUTS = "451e8becb60ffb2881324b1e6fa3"
	network  = "5G:mnc001.mcc001.3gppnetwork.org"
)

func record(t *testing.T, label string) (line string, s sidf.Subscriber) {
	t.Helper()
	line = clhsm(card, "subscriber", "import", "--storage-key", label, "--format", "free5gc", "-")
	if err := json.Unmarshal([]byte(line), &s); err != nil || !sidf.IsWrapped(s.EncPermanentKey) {
		t.Fatal(line, err)
	}
	return line, s
}

func TestEachGoroutineGetsItsOwnVector(t *testing.T) {
	arpf, err := sidf.OpenARPF(context.Background(), "pkcs11:token=core")
	if err != nil {
		t.Fatal(err)
	}
	defer arpf.Close()
	labels := [2]string{"first", "second"}
	var lines [2]string
	var subscribers [2]sidf.Subscriber
	for i, label := range labels {
		lines[i], subscribers[i] = record(t, label)
	}
	vectors, failures := make([]sidf.Vector, 600), make([]error, 600)
	name := func(i int) string { return network[:len(network)-i%3] }
	var all sync.WaitGroup
	for i := range vectors {
		all.Add(1)
		go func(i int) {
			defer all.Done()
			s := subscribers[i%2]
			if i%7 == 6 {
				s.EncOpcKey = subscribers[1-i%2].EncOpcKey
			}
			vectors[i], failures[i] = arpf.Vector(context.Background(), s, sidf.FiveGAKA, name(i), uint64(i), [2]byte{0x80})
		}(i)
	}
	all.Wait()
	for i, v := range vectors {
		if errors.Is(failures[i], sidf.ErrBadRecord) != (i%7 == 6) || sidf.IsTemporary(failures[i]) != (i%7 == 6) {
			t.Fatal(i, failures[i])
		}
		if i%7 != 6 && i%125 == 0 {
			got := fmt.Sprintf(`"autn":"%x","xres_star":"%x","kausf":"%x"`, v.AUTN, v.XRES, v.Key)
			want := clhsm(lines[i%2], "subscriber", "vector", "--storage-key", labels[i%2], "--network", name(i),
				"--sqn", fmt.Sprintf("%012x", i), "--amf", "8000", "--rand", hex.EncodeToString(v.RAND[:]))
			if !strings.Contains(want, got) {
				t.Error(i, got, want)
			}
		}
	}
}

func TestSQNIsStoredOnlyWithAVector(t *testing.T) {
	line, _ := record(t, "first")
	resync := func(auts string) string {
		return fmt.Sprintf(`,"resynchronizationInfo":{"rand":"%s","auts":"%s"}`, cardRAND, auts)
	}
	for _, c := range []struct {
		old, new, more string
		storing        error
		status         int
		stored, holds  string
	}{
		{"", "", "", nil, 200, "000000000021", `"kausf"`},
		{"5G_AKA", "EAP_AKA_PRIME", "", nil, 200, "000000000021", `"ikPrime"`},
		{"000000000020", "ffffffffffff", "", nil, 200, "000000000000", `"xresStar"`},
		{"", "", resync(cardAUTS), nil, 200, "000000001256", `"kausf"`},
		{"", "", resync("00" + cardAUTS[2:]), nil, 403, "", "wrong MAC"},
		{"", "", resync("00"), nil, 403, "", "AUTHENTICATION_REJECTED"},
		{"", "", `,"servingNetworkName":""`, nil, 400, "", "1 to 255"},
		{`"first"`, `"lost"`, "", nil, 500, "", "no secret key with the label 'lost'"},
		{`"first"`, `"second"`, resync(cardAUTS), nil, 500, "", "under another storage key"},
		{"", "", "", errors.New("the UDR is away"), 500, "000000000021", "the UDR is away"},
	} {
		stored := ""
		status, body := sidf.GenerateAuthData(context.Background(), "imsi-001010000000001",
			json.RawMessage(strings.Replace(line, c.old, c.new, 1)),
			json.RawMessage(`{"servingNetworkName":"`+network+`"`+c.more+"}"),
			func(sqn string) error { stored = sqn; return c.storing })
		text, _ := json.Marshal(body)
		if status != c.status || stored != c.stored || !strings.Contains(string(text), c.holds) {
			t.Error(c, status, stored, string(text))
		}
	}
}
