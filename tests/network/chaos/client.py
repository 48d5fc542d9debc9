"""A PKCS#11 program. Each line of its input names a method, and it answers with the result and its longest call."""
import ctypes
import json
import os
import sys
import time
from ctypes import byref, c_char_p, c_ulong

CKA_CLASS, CKA_TOKEN, CKA_PRIVATE, CKA_LABEL, CKA_VALUE, CKA_KEY_TYPE, CKA_SIGN = 0, 1, 2, 3, 0x11, 0x100, 0x108
CKO_SECRET_KEY, CKK_GENERIC_SECRET, CKM_SHA256_HMAC, CKU_USER = 4, 0x10, 0x251, 1


class Triple(ctypes.Structure):
    """An attribute, or a mechanism."""
    _fields_ = [("type", c_ulong), ("value", c_char_p), ("size", c_ulong)]


def template(attributes):
    values = {kind: bytes([value]) if isinstance(value, bool) else bytes(c_ulong(value)) if isinstance(value, int)
              else value for kind, value in attributes.items()}
    return (Triple * len(values))(*((kind, value, len(value)) for kind, value in values.items())), c_ulong(len(values))


class Refusal(Exception):
    pass


class Program:
    def __init__(self, module):
        self.module = ctypes.CDLL(module)
        self.session = c_ulong()
        self.longest = 0

    def call(self, name, *arguments):
        function = getattr(self.module, "C_" + name)
        function.restype = c_ulong
        start = time.monotonic()
        code = function(*arguments)
        self.longest = max(self.longest, time.monotonic() - start)
        if code != 0:
            raise Refusal(code)

    def start(self):
        self.module.C_Finalize(None)
        self.call("Initialize", None)
        self.call("OpenSession", c_ulong(0), c_ulong(6), None, None, byref(self.session))
        pin = os.environ["CLHSM_PIN"].encode()
        self.call("Login", self.session, c_ulong(CKU_USER), pin, c_ulong(len(pin)))

    def create(self, label, value):
        """It is not private, so that its label can be seen in a store."""
        made = c_ulong()
        key = template({CKA_CLASS: CKO_SECRET_KEY, CKA_KEY_TYPE: CKK_GENERIC_SECRET, CKA_TOKEN: True, CKA_SIGN: True,
                        CKA_PRIVATE: False, CKA_LABEL: label.encode(), CKA_VALUE: bytes.fromhex(value)})
        self.call("CreateObject", self.session, *key, byref(made))
        return made.value

    def find(self, label):
        found, count = c_ulong(), c_ulong()
        self.call("FindObjectsInit", self.session, *template({CKA_LABEL: label.encode(), CKA_TOKEN: True}))
        self.call("FindObjects", self.session, byref(found), c_ulong(1), byref(count))
        self.call("FindObjectsFinal", self.session)
        return found.value if count.value else None

    def copy(self, key):
        made = c_ulong()
        self.call("CopyObject", self.session, c_ulong(key), *template({CKA_TOKEN: False}), byref(made))
        return made.value

    def relabel(self, key, times):
        for number in range(times):
            self.call("SetAttributeValue", self.session, c_ulong(key), *template({CKA_LABEL: b"%d" % number}))

    def destroy(self, key):
        self.call("DestroyObject", self.session, c_ulong(key))

    def sign(self, key, text):
        output, size = ctypes.create_string_buffer(32), c_ulong(32)
        self.call("SignInit", self.session, byref(Triple(CKM_SHA256_HMAC)), c_ulong(key))
        self.call("Sign", self.session, text.encode(), c_ulong(len(text)), output, byref(size))
        return output.raw.hex()


if __name__ == "__main__":
    program = Program(sys.argv[1])
    for line in sys.stdin:
        method, *given = json.loads(line)
        program.longest = 0
        try:
            answer = 0, getattr(program, method)(*given)
        except Refusal as refusal:
            answer = refusal.args[0], None
        print(json.dumps([*answer, program.longest]), flush=True)
