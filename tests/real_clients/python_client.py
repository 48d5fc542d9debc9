"""The module through python-pkcs11, with that library's own default templates and mechanisms."""

import hashlib
import hmac
import os
import unittest

import pkcs11
from pkcs11 import Attribute, KeyType, Mechanism, ObjectClass
from pkcs11.util.ec import encode_named_curve_parameters

READABLE = {Attribute.SENSITIVE: False, Attribute.EXTRACTABLE: True}


class Client(unittest.TestCase):
    def setUp(self):
        self.token = pkcs11.lib(os.environ["MODULE"]).get_token(token_label="python")
        self.session = self.open()
        self.addCleanup(lambda: self.session.close())

    def open(self):
        return self.token.open(rw=True, user_pin=os.environ["CLHSM_PIN"])

    def test_a_stored_key_decrypts_a_stream_in_a_later_session(self):
        key = self.session.generate_key(KeyType.AES, 256, label="kept", store=True)
        iv = self.session.generate_random(128)
        parts = [bytes([size]) * size for size in range(1, 90)]
        ciphertext = b"".join(key.encrypt(parts, mechanism_param=iv))
        self.session.close()
        self.session = self.open()
        key = self.session.get_key(label="kept")
        self.assertEqual(key.decrypt(ciphertext, mechanism_param=iv), b"".join(parts))
        with self.assertRaises(pkcs11.AttributeSensitive):
            key[Attribute.VALUE]

    def test_rsa_signs_and_carries_a_key(self):
        public, private = self.session.generate_keypair(KeyType.RSA, 2048)
        self.assertTrue(public.verify(b"data", private.sign(b"data")))
        self.assertFalse(public.verify(b"date", private.sign(b"data")))
        key = self.session.generate_key(KeyType.AES, 128, template=READABLE)
        twin = private.unwrap_key(ObjectClass.SECRET_KEY, KeyType.AES, public.wrap_key(key), template=READABLE)
        self.assertEqual(twin[Attribute.VALUE], key[Attribute.VALUE])

    def test_two_pairs_agree_on_a_key(self):
        curve = {Attribute.EC_PARAMS: encode_named_curve_parameters("secp384r1")}
        domain = self.session.create_domain_parameters(KeyType.EC, curve, local=True)
        pairs = [domain.generate_keypair() for _ in range(2)]
        first, second = (
            own[1].derive_key(
                KeyType.AES, 256, mechanism_param=(pkcs11.KDF.NULL, None, peer[0][Attribute.EC_POINT]),
                template=READABLE
            )
            for own, peer in (pairs, pairs[::-1])
        )
        self.assertEqual(first[Attribute.VALUE], second[Attribute.VALUE])

    def test_digests_and_macs_match_the_standard_library(self):
        digest = self.session.digest([b"a", b"bc"], mechanism=Mechanism.SHA384)
        self.assertEqual(digest, hashlib.sha384(b"abc").digest())
        key = self.session.create_object(
            {Attribute.CLASS: ObjectClass.SECRET_KEY, Attribute.KEY_TYPE: KeyType.GENERIC_SECRET,
             Attribute.VALUE: b"key"}
        )
        self.assertEqual(key.sign(b"abc", mechanism=Mechanism.SHA256_HMAC), hmac.digest(b"key", b"abc", "sha256"))


if __name__ == "__main__":
    unittest.main()
