"""The unit's own certificates, from responses that pycrate has encoded and `cryptography` has encrypted."""
import json
import os

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

import road_lists as lists
import road_pki as pki
from road_pki import NOW, Holder
from road_trials import Trial, authority_of, put, run

ORDER = pki.ORDERS["NistP256"]
KEYS = ["--key", "signing", "--expansion-key", "signing-f"]
ALL_KEYS = [*KEYS, "--encryption-key", "opening", "--encryption-expansion-key", "opening-f"]


def must(*arguments, given=""):
    done = run(*arguments, given=given)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


class Credentials(Trial):
    @classmethod
    def setUpClass(cls):
        cls.authority = authority_of(hours=99)
        put("issuer", cls.authority)
        must("init", "--label", "unit")
        cls.keys = {}
        for label, uses in ("signing", "sign,derive,decrypt"), ("opening", "decrypt"):
            key, expansion = ec.generate_private_key(ec.SECP256R1()), os.urandom(16)
            pem = key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8,
                                    serialization.NoEncryption())
            must("key", "import", "--label", label, "--use", uses, "-", given=pem.decode())
            must("key", "import", "--label", label + "-f", "--type", "aes-128", "--use", "derive", "-",
                 given=expansion.hex())
            cls.keys[label] = key.private_numbers().private_value, expansion

    def issue(self, i, j, implicit=True, **named):
        """Returns a certificate for the cocoon key, and its private key reconstruction value."""
        holder = Holder(self.authority, implicit=implicit, appPermissions=[{"psid": 0x82}], **named)
        e = holder.e if implicit else 1
        value = holder.key.private_numbers().private_value - e * lists.cocoon(*self.keys["signing"], i, j)
        return holder, (value % ORDER).to_bytes(32, "big")

    def private(self, i, j, plaintext, signer=None, prefix=b""):
        encrypted = lists.encrypted_to(lists.cocoon(*self.keys["opening"], i, j, True), plaintext)
        return (signer or self.authority).message(("unsecuredData", prefix + encrypted), psid=35, by_digest=True)

    def install(self, label, *arguments):
        return run("v2x", "install", "--label", label, "--trust", "issuer", *arguments)

    def test_each_form_of_response_gives_a_key_that_signs_in_its_own_period(self):
        holders, values = zip(*(self.issue(0x1f4 + i, 0x13, i != 3, start=NOW + 3600 * i) for i in range(5)))
        put("batch/1F4_13", self.private(0x1f4, 0x13, lists.scms_response(holders[0], values[0])))
        camp = lists.unsecured(b"\x80" + holders[1].encoded() + values[1])
        put("batch/1f5/1f5_13",
            self.private(0x1f5, 0x13, camp, prefix=b"\1\1\0\1\x82" + bytes(4) + b"\x84\0\1").hex().encode())
        put("batch/1f6_13.cert", holders[2]), put("batch/1f6_13.s", values[2]), put("batch/batch.info", b"\0")
        put("batch/1F7_13", lists.scms_response(holders[3], values[3]))
        unified = lists.encrypted_to(lists.cocoon(*self.keys["signing"], 0x1f8, 0x13),
                                     lists.scms_response(holders[4], values[4]))
        for arguments in [*ALL_KEYS, "batch"], [*ALL_KEYS, "batch/1F4_13"], [*KEYS, put("1F8_13", unified)]:
            done = self.install("own", *arguments)
            self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        self.assertEqual(must("key", "list", "--all").count(" own"), 2 * len(holders))

        for hour, holder in enumerate(holders):
            time = "--at", f"2024-01-01T0{hour}:30:00Z"
            message = must("v2x", "sign", "--label", "own", "--psid", "0x82", *time, given="c0ffee")
            result = json.loads(must("v2x", "verify", "--json", "--trust", "issuer", *time, given=message))
            self.assertEqual((result["verdict"], result["signer"]), ("valid", holder.id().hex()))
        late = run("v2x", "sign", "--label", "own", "--psid", "0x82", "--at", "2024-01-02", given="00")
        self.assertIn("not valid at that time", late.stderr)

    def test_a_response_that_is_not_the_units_stores_nothing(self):
        holder, value = self.issue(1, 2)
        good = lists.scms_response(holder, value)
        cases = {
            "1_3": (self.private(1, 2, good), "that period and that index"),
            "a/1_2": (self.private(1, 2, good, authority_of()), "not signed by the authority"),
            "b/1_2": (self.private(1, 2, lists.scms_response(holder, bytes(32))), "not the certificate's"),
            "c/1_2": (lists.encrypted_to(lists.cocoon(*self.keys["opening"], 1, 2, True), good), "must be signed"),
            "d/1_2": (lists.scms_response(Holder(authority_of(), implicit=True), value), "issuer is not known"),
            "e/1_2": (holder, "needs its private key reconstruction value"),
            "f/1_2": (good[:-1], "cut short"), "nameless": (good, "must give i and j")}
        done = self.install("bad", *ALL_KEYS, *(put("bad/" + name, contents) for name, (contents, _) in cases.items()))
        self.assertEqual((done.returncode, len(done.stdout.splitlines())), (1, len(cases)), done.stderr)
        for line, (_, reason) in zip(done.stdout.splitlines(), cases.values()):
            self.assertIn(reason, line)
        self.assertNotIn(" bad", must("key", "list", "--all"))
