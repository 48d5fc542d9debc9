"""Both directions against kyber-py, dilithium-py, pyhsslms, JWT libraries and cryptography, through python-pkcs11."""

import json
import os
import random
import re
import struct
import subprocess
import sys
import unittest
from pathlib import Path

import jwt
import pkcs11
import pyhsslms
from cryptography.hazmat.primitives import keywrap, serialization
from cryptography.hazmat.primitives.asymmetric import ec, mldsa, mlkem
from dilithium_py.ml_dsa import HASH_ML_DSA_87_WITH_SHA512
from jwcrypto import jwk, jws
from pkcs11 import Attribute, KeyType, ObjectClass
from quantum_safe import KEMS, SIGNATURES, HomeNetwork, counting, known_digests

ROOT = Path(__file__).parents[2]
READABLE = {Attribute.SENSITIVE: False, Attribute.EXTRACTABLE: True}
HASH_ML_DSA_SHA512 = int.__new__(pkcs11.Mechanism, 0x26)  # which the package has no name for
EXTMU_ML_DSA, HSS = (int.__new__(pkcs11.Mechanism, number) for number in (0x80000175, 0x4033))
PKCS8 = (serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
SPKI = serialization.PublicFormat.SubjectPublicKeyInfo


def clhsm(arguments, given=b"", status=0):
    done = subprocess.run(["clhsm", *arguments.split()], input=given, capture_output=True, check=False)
    assert done.returncode == status, done.stderr
    return (done.stderr if status == 2 else done.stdout).decode()


def der(tag, *parts):
    body = b"".join(parts)
    return bytes([tag]) + (bytes([len(body)]) if len(body) < 128 else b"\x82" + len(body).to_bytes(2, "big")) + body


def kem_pkcs8(form):
    return der(0x30, der(2, b"\0"), der(0x30, der(6, bytes.fromhex("608648016503040403"))), der(4, form))


class Module(unittest.TestCase):
    def setUp(self):
        self.random = random.Random(self.id())
        token = pkcs11.lib(os.environ["MODULE"]).get_token(token_label="python")
        self.session = token.open(rw=True, user_pin=os.environ["CLHSM_PIN"])
        self.addCleanup(self.session.close)

    def pair(self, key_type, number):
        return self.session.generate_keypair(key_type, public_template={Attribute.PARAMETER_SET: number},
                                             private_template=READABLE)

    def test_ml_kem(self):
        for number, kem in enumerate(KEMS.values(), 1):
            public, private = self.pair(KeyType.ML_KEM, number)
            ek, dk = kem.key_derive(private[Attribute.SEED])
            self.assertEqual((public[Attribute.VALUE], private[Attribute.VALUE]), (ek, dk))
            ciphertext, sent = public.encapsulate_key(KeyType.AES, 256, template=READABLE)
            self.assertEqual(kem.decaps(dk, ciphertext), sent[Attribute.VALUE])
            for given in kem.encaps(ek)[1], self.random.randbytes(len(ciphertext)):
                received = private.decapsulate_key(given, KeyType.AES, 256, template=READABLE)
                self.assertEqual(received[Attribute.VALUE], kem.decaps(dk, given))

    def test_ml_dsa(self):
        for number, scheme in enumerate(SIGNATURES.values(), 1):
            public, private = self.pair(KeyType.ML_DSA, number)
            pk, sk = scheme.key_derive(private[Attribute.SEED])
            self.assertEqual((public[Attribute.VALUE], private[Attribute.VALUE]), (pk, sk))
            message = self.random.randbytes(100000)
            self.assertTrue(scheme.verify(pk, message, private.sign([message[:9], message[9:]])))
            self.assertTrue(public.verify(message, scheme.sign(sk, message)))
            self.assertFalse(public.verify(message, scheme.sign(sk, message, b"context")))
        hashed = private.sign(message, mechanism=HASH_ML_DSA_SHA512)
        self.assertTrue(HASH_ML_DSA_87_WITH_SHA512.verify(pk, message, hashed))

    def test_external_mu(self):
        for number, scheme in enumerate(SIGNATURES.values(), 1):
            public, private = self.pair(KeyType.ML_DSA, number)
            pk, sk = public[Attribute.VALUE], private[Attribute.VALUE]
            mu = scheme.prehash_external_mu(pk, b"message", b"context")
            signature = private.sign(mu, mechanism=EXTMU_ML_DSA, mechanism_param=struct.pack("LPL", 2, 0, 0))
            self.assertEqual(signature, scheme.sign(sk, b"message", b"context", deterministic=True))
            self.assertTrue(scheme.verify(pk, b"message", private.sign(mu, mechanism=EXTMU_ML_DSA), b"context"))
            self.assertTrue(public.verify(mu, signature, mechanism=EXTMU_ML_DSA))
            self.assertFalse(public.verify(mu[::-1], signature, mechanism=EXTMU_ML_DSA))
        self.assertRaises(pkcs11.DataLenRange, private.sign, mu[1:], mechanism=EXTMU_ML_DSA)

    def test_hss(self):
        hss_key = int.__new__(KeyType, 0x46)  # which python-pkcs11 does not know
        # Each one-time type with the lowest tree of its hash, and then more levels and a higher tree.
        lowest = [(1, 5 + 5 * (kind // 4), kind + 1) for kind in range(16)]
        for levels, tree, one_time in [*lowest, (3, 5, 2), (1, 11, 5)]:
            signer = pyhsslms.HssPrivateKey(levels=levels, lms_type=tree.to_bytes(4), lmots_type=one_time.to_bytes(4))
            key = self.session.create_object({Attribute.CLASS: ObjectClass.PUBLIC_KEY, Attribute.KEY_TYPE: hss_key,
                                              Attribute.VALUE: signer.publicKey().serialize()})
            key.key_type = hss_key
            for message in b"", self.random.randbytes(70000):
                signature = bytearray(signer.sign(message))
                self.assertTrue(key.verify(message, bytes(signature), mechanism=HSS))
                signature[self.random.randrange(len(signature))] ^= 1
                self.assertFalse(key.verify(message, bytes(signature), mechanism=HSS))

    def test_access_tokens(self):
        claims = [{"iss": "nrf", "sub": f"amf-{number}", "scope": "nudm-ueau"} for number in range(40)]
        for algorithm, key in (("ES256", ec.generate_private_key(ec.SECP256R1())),
                               ("ML-DSA-65", mldsa.MLDSA65PrivateKey.generate())):
            clhsm(f"key import --label {algorithm} -", key.private_bytes(serialization.Encoding.PEM, *PKCS8))
            clhsm(f"key import --label {algorithm} -", key.public_key().public_bytes(serialization.Encoding.PEM, SPKI))

            def example(verb, lines):
                command = [sys.executable, ROOT / "examples/access_tokens.py", os.environ["MODULE"], "python"]
                return subprocess.run([*command, algorithm, verb], input="\n".join(lines), stdout=subprocess.PIPE,
                                      text=True, check=True).stdout.split()

            tokens = example("sign", map(json.dumps, claims))
            for token, own in zip(tokens, claims, strict=True):
                parsed = jws.JWS()
                parsed.allowed_algs = [algorithm]
                parsed.deserialize(token, jwk.JWK.from_pyca(key.public_key()))
                self.assertEqual(json.loads(parsed.payload), own)
                if algorithm == "ES256":
                    self.assertEqual(jwt.decode(token, key.public_key(), [algorithm]), own)
            theirs = jws.JWS(b"{}")
            theirs.allowed_algs = [algorithm]
            theirs.add_signature(jwk.JWK.from_pyca(key), protected={"alg": algorithm})
            swapped = tokens[0].rpartition(".")[0] + "." + tokens[1].rpartition(".")[2]
            bad = [swapped, jwt.encode({}, None, "none"), "", "a.b", "W10.e30.AA"]
            self.assertEqual(example("verify", [*bad, *tokens, theirs.serialize(compact=True)]),
                             ["invalid"] * len(bad) + ["valid"] * 41)

    def test_keys_come_in_and_go_out_as_openssl_has_them(self):
        wrapping_key = self.random.randbytes(32)
        clhsm("key import --label wrapper --type aes-256 --use wrap -", wrapping_key.hex().encode())
        clhsm("key trust --label wrapper")
        for kind in mlkem.MLKEM768PrivateKey, mldsa.MLDSA44PrivateKey, mldsa.MLDSA87PrivateKey:
            key, label = kind.generate(), kind.__name__
            public = key.public_key().public_bytes(serialization.Encoding.PEM, SPKI)
            clhsm(f"key import --label {label} --extractable -", key.private_bytes(serialization.Encoding.PEM, *PKCS8))
            self.assertEqual(clhsm(f"key public --label {label}").encode(), public)
            clhsm(f"key import --label {label} -", public)
            wrapped = bytes.fromhex(clhsm(f"key wrap --label {label} --with wrapper"))
            exported = keywrap.aes_key_unwrap_with_padding(wrapping_key, wrapped)
            self.assertIn(der(4, key.private_bytes_raw()), exported)
        private = self.session.get_key(ObjectClass.PRIVATE_KEY, label=label)
        key.public_key().verify(private.sign(b"message"), b"message")
        self.assertTrue(self.session.get_key(ObjectClass.PUBLIC_KEY, label=label).verify(b"m", key.sign(b"m")))


class Suci(unittest.TestCase):
    def test_both_schemes_in_both_directions(self):
        draw = random.Random(33501).randbytes
        for key_id, profile, scheme, size in (12, "mlkem1024", "c", 64), (13, "xwing", "d", 32):
            seed = draw(size)
            home = HomeNetwork(seed)
            clhsm(f"key import --hn-id {key_id} --profile {profile} -", seed.hex().encode())
            self.assertEqual(clhsm(f"key public --hn-id {key_id}").strip(), home.public_key.hex())

            start = f"suci-0-001-01-0-{scheme}-{key_id}-"
            made = clhsm(f"suci encrypt --hn-id {key_id} --mnc-digits 2", b"imsi-001011234567891").strip()
            self.assertEqual(home.open(bytes.fromhex(made.removeprefix(start))).hex(), "2143658719")
            names = [f"user{'x' * length}" for length in range(40)]
            head = f"type1.rid0.schid{int(scheme, 16)}.hnkey{key_id}.out"
            lines = "\n".join(f"{head}{home.conceal(name.encode(), draw(64)).hex()}@a.org" for name in names)
            self.assertEqual(clhsm("suci decrypt", lines.encode()).split(), [f"nai-{name}@a.org" for name in names])
            changed = start + f"{int(made[len(start)], 16) ^ 1:x}" + made[len(start) + 1:]
            self.assertIn("wrong MAC", clhsm("suci decrypt", changed.encode(), 1))

    def test_every_form_of_a_private_key_is_the_same_key(self):
        seed = counting(9, 64)
        home = HomeNetwork(seed)
        clhsm("key import --hn-id 20 --profile mlkem1024 -", seed)
        for form in (der(0x30, der(4, seed), der(4, home.dk)), der(0x80, seed), der(4, home.dk), seed, home.dk,
                     der(4, home.dk + home.ek)):
            self.assertIn("Already have", clhsm("key import --hn-id 20 -", kem_pkcs8(form)))
        listing = f"ML-KEM-1024 Private-Key:\nseed:\n    {seed.hex(':')}\ndk:\n    {home.dk.hex(':')}\nek:\n    00\n"
        self.assertIn("Already have", clhsm("key import --hn-id 20 -", listing.encode()))
        for form, reason in ((der(0x30, der(4, bytes(64)), der(4, home.dk)), "not the one that its seed gives"),
                             (der(0x80, seed[1:]), "has 64 bytes, not 63"), (bytes(40), "in no known form")):
            self.assertIn(reason, clhsm("key import --hn-id 21 -", kem_pkcs8(form), 2))
        self.assertIn("but --profile says A", clhsm("key import --hn-id 21 --profile A -", kem_pkcs8(seed), 2))

    def test_the_manuals_vectors(self):
        manual = (ROOT / "docs/guides/post-quantum.md").read_text()
        for size in 64, 32:
            home = HomeNetwork(counting(0, size))
            secret, ciphertext = home.encapsulate(bytes(range(64, 128)))
            output = home.conceal(bytes.fromhex("2143658719"), bytes(range(64, 128)))
            keys = home.keys(secret, ciphertext)
            for value in secret, keys[:32], keys[32:48], keys[48:], output[-21:-16], output[-16:]:
                self.assertIn(value.hex(), manual)
            self.assertIn(output.hex(), (ROOT / "examples/quantum-safe-sucis.txt").read_text())

    def test_the_self_tests_digests(self):
        source = (ROOT / "host/lattice/examples.cpp").read_text()
        self.assertEqual(dict(re.findall(r'\{"([\w-]+)", "(\w+)"\}', source)), known_digests())


if __name__ == "__main__":
    unittest.main()
