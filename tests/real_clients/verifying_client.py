"""Signatures from PQClean's Falcon and from slh-dsa, whole and damaged, in single calls and in batches."""

import base64
import ctypes
import os
import random
import struct
import sys
import unittest
from pathlib import Path

import pkcs11
import slhdsa
from pkcs11 import Attribute, KeyType, Mechanism, MechanismFlag, ObjectClass
from post_quantum_client import clhsm
from pqcrypto.sign import falcon_512, falcon_padded_512

sys.path.insert(0, str(Path(__file__).parents[2] / "examples"))
from access_tokens import SIGNATURE, Batches, packed  # noqa: E402

# The package has no names for these.
FALCON_KEY, SLH_DSA_KEY = (int.__new__(KeyType, number) for number in (0x80434C02, 0x4B))
FALCON, SLH_DSA, HASH_SLH_DSA_SHA256 = (int.__new__(Mechanism, number) for number in (0x80434C04, 0x2E, 0x37))


class Verifying(unittest.TestCase):
    def setUp(self):
        self.random = random.Random(self.id())
        token = pkcs11.lib(os.environ["MODULE"]).get_token(token_label="python")
        self.session = token.open(rw=True, user_pin=os.environ["CLHSM_PIN"])
        self.addCleanup(self.session.close)

    def public_key(self, key_type, value, more):
        key = self.session.create_object({Attribute.CLASS: ObjectClass.PUBLIC_KEY, Attribute.KEY_TYPE: key_type,
                                          Attribute.VALUE: value, **more})
        key.key_type = key_type
        return key

    def damaged(self, signature):
        changed = bytearray(signature)
        changed[self.random.randrange(len(changed))] ^= 1 << self.random.randrange(8)
        return bytes(changed)

    def check(self, key, mechanism, items, verdicts):
        messages, signatures = map(list, zip(*items))
        batches = Batches(os.environ["MODULE"], self.session, key, mechanism)
        statuses = batches.run(MechanismFlag.VERIFY, messages, packed(SIGNATURE, signatures))
        self.assertEqual([status == 0 for status in statuses], verdicts)
        self.assertEqual([key.verify(*item, mechanism=mechanism) for item in items], verdicts)

    def test_falcon(self):
        for signer in [falcon_512, falcon_padded_512] * 3:
            public, private = signer.generate_keypair()
            key = self.public_key(FALCON_KEY, public, {})
            messages = [self.random.randbytes(self.random.randrange(300)) for _ in range(40)]
            good = [(message, signer.sign(private, message)) for message in messages]
            changed = [(message, change) for message, signature in good
                       for change in (self.damaged(signature), signature[:-1], signature + b"\0")]
            # Cutting a padded signature, or padding another, can leave it good.
            verdicts = [falcon_512.verify(public, *item) for item in changed]
            self.check(key, FALCON, good + changed, [True] * len(good) + verdicts)
        message = self.random.randbytes(100000)
        self.assertTrue(key.verify([message[:9], message[9:]], signer.sign(private, message), mechanism=FALCON))

    def test_a_falcon_key_comes_in_as_open_quantum_safe_writes_it(self):
        public, private = falcon_512.generate_keypair()
        info = bytes.fromhex("3082038f300706052bce0f030b0382038200") + public
        label = f"falcon-{os.getpid()}"
        clhsm(f"key import --label {label} -", info)
        self.assertEqual(base64.b64decode(clhsm(f"key public --label {label}").split("-----")[2]), info)
        self.assertIn("only verifies Falcon", clhsm("key generate --label other --type falcon-512", status=2))
        with self.assertRaises(pkcs11.AttributeValueInvalid):
            self.session.create_object({Attribute.CLASS: ObjectClass.PRIVATE_KEY, Attribute.KEY_TYPE: FALCON_KEY,
                                        Attribute.VALUE: private})

    def test_slh_dsa(self):
        for number, parameters, count in (1, slhdsa.sha2_128s, 1), (3, slhdsa.sha2_128f, 5):
            pair = slhdsa.KeyPair.gen(parameters)
            key = self.public_key(SLH_DSA_KEY, pair.pub.digest(), {Attribute.PARAMETER_SET: number})
            good = [(message, pair.sign_pure(message, randomize=True))
                    for message in (self.random.randbytes(self.random.randrange(300)) for _ in range(count))]
            changed = [(message, self.damaged(signature)) for message, signature in good * 10]
            self.check(key, SLH_DSA, good + changed + good, [True] * count + [False] * len(changed) + [True] * count)

        message, context = self.random.randbytes(100000), ctypes.create_string_buffer(b"context", 7)
        with_context = struct.pack("LPL", 0, ctypes.addressof(context), len(context))
        for mechanism, sign in (SLH_DSA, pair.sign_pure), (HASH_SLH_DSA_SHA256, pair.sign_hash):
            signature = sign(message, ctx=context.raw)
            self.assertTrue(key.verify(message, signature, mechanism=mechanism, mechanism_param=with_context))
            self.assertFalse(key.verify(message, signature, mechanism=mechanism))


if __name__ == "__main__":
    unittest.main()
