"""An NRF's OAuth access tokens (TS 29.510), signed and verified in batches with a key in the module.

    python access_tokens.py /usr/lib/libclhsm.so core nrf sign <claims >tokens    # a JSON object on each line
    python access_tokens.py /usr/lib/libclhsm.so core nrf verify <tokens

`nrf` is the label of a P-256 or ML-DSA pair, and the PIN is in CLHSM_PIN. The caller still checks what the claims say.
"""
import base64
import ctypes
import itertools
import json
import os
import re
import sys
from ctypes import POINTER, byref, c_ulong, c_void_p, cast, pointer, sizeof

import pkcs11
from pkcs11 import Attribute, KeyType, Mechanism, MechanismFlag, ObjectClass

DATA, RESULT, SIGNATURE = 1, 2, 3
P256 = bytes.fromhex("06082a8648ce3d030107")
ML_DSA = {1: ("ML-DSA-44", 2420), 2: ("ML-DSA-65", 3309), 3: ("ML-DSA-87", 4627)}
LINES_AT_ONCE = 65536


# These follow clhsm/batch.h.
class Column(ctypes.Structure):
    _fields_ = [("role", c_ulong), ("data", c_void_p), ("size", c_ulong), ("stride", c_ulong),
                ("offsets", POINTER(ctypes.c_uint64)), ("lengths", POINTER(ctypes.c_uint32))]


class Batch(ctypes.Structure):
    _fields_ = [("size", c_ulong), ("operation", c_ulong), ("mechanism", POINTER(c_ulong)), ("key", c_ulong),
                ("count", c_ulong), ("columns", POINTER(Column)), ("column_count", c_ulong),
                ("statuses", POINTER(ctypes.c_uint32)), ("flags", c_ulong)]


class Functions(ctypes.Structure):
    _fields_ = [("version", ctypes.c_ubyte * 2), ("run", ctypes.CFUNCTYPE(c_ulong, c_ulong, POINTER(Batch)))]


class Interface(ctypes.Structure):
    _fields_ = [("name", ctypes.c_char_p), ("functions", POINTER(Functions))]


def packed(role: int, items: list[bytes]) -> Column:
    data = b"".join(items)
    offsets = (ctypes.c_uint64 * (len(items) + 1))(0, *itertools.accumulate(map(len, items)))
    return Column(role, cast(ctypes.create_string_buffer(data), c_void_p), len(data), 0, offsets)


def encode(data: bytes) -> bytes:
    return base64.urlsafe_b64encode(data).rstrip(b"=")


def decode(text: bytes) -> bytes:
    return base64.urlsafe_b64decode(text + b"==")


class Batches:
    def __init__(self, module: str, session: pkcs11.Session, key: pkcs11.Key, mechanism: Mechanism) -> None:
        interface = POINTER(Interface)()
        if ctypes.CDLL(module).C_GetInterface(b"Vendor clhsm batch", None, byref(interface), c_ulong(0)) != 0:
            sys.exit("that module has no batches")
        self.functions = interface.contents.functions.contents
        self.session, self.key, self.mechanism = session, key, mechanism

    def run(self, operation: int, inputs: list[bytes], other: Column) -> list[int]:
        statuses = (ctypes.c_uint32 * len(inputs))()
        batch = Batch(sizeof(Batch), operation, (c_ulong * 3)(self.mechanism), self.key.handle, len(inputs),
                      (Column * 2)(packed(DATA, inputs), other), 2, statuses)
        if code := self.functions.run(self.session.handle, pointer(batch)):
            sys.exit(f"the batch failed with {code:#x}")
        return list(statuses)


class Tokens(Batches):
    def __init__(self, module: str, session: pkcs11.Session, key: pkcs11.Key) -> None:
        if key.key_type == KeyType.ML_DSA:
            mechanism, (self.algorithm, self.size) = Mechanism.ML_DSA, ML_DSA[key[Attribute.PARAMETER_SET]]
        elif key.key_type == KeyType.EC and key[Attribute.EC_PARAMS] == P256:
            mechanism, self.algorithm, self.size = Mechanism.ECDSA_SHA256, "ES256", 64
        else:
            sys.exit("the key must be on P-256, or for ML-DSA")
        super().__init__(module, session, key, mechanism)

    def sign(self, claims: list[bytes]) -> list[bytes]:
        header = encode(json.dumps({"alg": self.algorithm, "typ": "JWT"}).encode())
        inputs = [header + b"." + encode(one) for one in claims]
        results = ctypes.create_string_buffer(self.size * len(inputs))
        lengths = (ctypes.c_uint32 * len(inputs))()
        column = Column(RESULT, cast(results, c_void_p), len(results), self.size, None, lengths)
        if any(self.run(MechanismFlag.SIGN, inputs, column)):
            sys.exit("some claims are too long to sign")
        signatures = memoryview(results).cast("B")
        return [one + b"." + encode(bytes(signatures[self.size * i:][:self.size])) for i, one in enumerate(inputs)]

    def parts_of(self, token: bytes) -> tuple[bytes, bytes]:
        """The signed text and the signature. The key decides the algorithm, and the header may only agree."""
        try:
            header, _, signature = map(decode, token.split(b"."))
            fields = json.loads(header)
            if re.fullmatch(rb"[\w.-]+", token) and fields["alg"] == self.algorithm and "crit" not in fields:
                return token.rpartition(b".")[0], signature
        except (ValueError, KeyError, TypeError, RecursionError):
            pass
        return b"", b""

    def verify(self, tokens: list[bytes]) -> list[bytes]:
        inputs, signatures = zip(*map(self.parts_of, tokens))
        statuses = self.run(MechanismFlag.VERIFY, list(inputs), packed(SIGNATURE, list(signatures)))
        return [b"invalid" if status else b"valid" for status in statuses]


def main(module: str, partition: str, label: str, verb: str) -> None:
    half, work = {"sign": (ObjectClass.PRIVATE_KEY, Tokens.sign),
                  "verify": (ObjectClass.PUBLIC_KEY, Tokens.verify)}[verb]
    with pkcs11.lib(module).get_token(token_label=partition).open(user_pin=os.environ["CLHSM_PIN"]) as session:
        tokens = Tokens(module, session, session.get_key(half, label=label))
        while lines := [line.strip() for line in itertools.islice(sys.stdin.buffer, LINES_AT_ONCE)]:
            sys.stdout.buffer.writelines(line + b"\n" for line in work(tokens, lines))


if __name__ == "__main__":
    main(*sys.argv[1:])
