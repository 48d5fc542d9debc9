"""Each refusal, on a server of the test's own, while the module carries on as another client."""

import hashlib
import os
import re
import socket
import struct
import subprocess
import time
import unittest
from pathlib import Path
from queue import SimpleQueue

import clhsm_pb2 as pb
import grpc

EXAMPLES = Path(__file__).parents[2] / "examples"
SUCI = next(line for line in (EXAMPLES / "sucis.txt").read_text().split() if "-1-1-" in line)
OUTPUT = bytes.fromhex(SUCI.split("-")[-1])
CKF_DECRYPT, CKF_DIGEST, CKF_SERIAL_SESSION, CKU_USER = 0x200, 0x400, 4, 1
CKA_CLASS, CKA_VALUE, CKA_UNWRAP_TEMPLATE, CKO_PRIVATE_KEY = 0, 0x11, 0x40000212, 3
CKM_SHA256, CKM_ECIES, CKM_CLHSM_SUCI = 0x250, 0x80000A00, 0x80434C01
CKR_SLOT_ID_INVALID, CKR_ARGUMENTS_BAD, CKR_KEY_HANDLE_INVALID, CKR_MECHANISM_PARAM_INVALID = 3, 7, 0x60, 0x71
CKR_DEVICE_ERROR, CKR_DEVICE_REMOVED, CKR_OBJECT_HANDLE_INVALID, CKR_SESSION_HANDLE_INVALID = 0x30, 0x32, 0x82, 0xB3
CODECS = (pb.Request.SerializeToString, pb.Reply.FromString)


def clhsm(arguments, **environment):
    return subprocess.run(["clhsm", *arguments.split()], input=SUCI, text=True, check=True, stdout=subprocess.PIPE,
                          env=os.environ | environment).stdout


def blocks(name):
    return re.findall(b"-----BEGIN.*?-----END.*?\n", Path(f"{name}.pem").read_bytes(), re.DOTALL)


class Application:
    """A stream with an application attached, and a session that is logged in."""

    def __init__(self, channel, slot):
        self.requests = SimpleQueue()
        self.replies = channel.stream_stream("/clhsm.v1.Hsm/Calls", *CODECS)(iter(self.requests.get, None))
        self.fields = {}
        self.fields["application"] = self.ask(pb.ATTACH, object=1).data
        self.fields["session"] = self.ask(pb.OPEN_SESSION, slot=slot, flags=CKF_SERIAL_SESSION).numbers[0]
        self.login = self.ask(pb.LOGIN, flags=CKU_USER, pin=os.environ["CLHSM_PIN"].encode()).logins[0]
        private = pb.Attribute(type=CKA_CLASS, value=struct.pack("<Q", CKO_PRIVATE_KEY))
        self.key = self.ask(pb.FIND_OBJECTS, attributes=[private]).numbers[0]

    def ask(self, function, **fields):
        self.requests.put(pb.Request(function=function, **(self.fields | fields)))
        return next(self.replies)

    def decrypt(self, **fields):
        usual = dict(flags=CKF_DECRYPT, mechanism={"type": CKM_CLHSM_SUCI}, object=self.key, data=OUTPUT, room=2**63)
        return self.ask(pb.OPERATE, **(usual | fields))


class Server(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        for label in "first", "second":
            clhsm(f"init --label {label}")
            clhsm(f"key import --partition {label} --hn-id 1 --profile A {EXAMPLES}/profile-a.key")
            clhsm(f"client issue {label} --partition {label}")
        clhsm("client issue bystander --partition first")
        clhsm("client issue stranger --member", CLHSM_HOME="elsewhere")
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            cls.address = f"127.0.0.1:{probe.getsockname()[1]}"
        with open("log", "w") as log:
            cls.daemon = subprocess.Popen(["clhsmd", "--listen", cls.address, "--listen", "unix:socket",
                                           "--streams", "8", "--message-mib", "2"], stderr=log)
        cls.addClassCleanup(cls.daemon.wait)
        cls.addClassCleanup(cls.daemon.terminate)
        while "listening" not in Path("log").read_text() and cls.daemon.poll() is None:
            time.sleep(0.02)
        environment = os.environ | {"CLHSM_SERVER": cls.address, "CLHSM_CLIENT_CERT": "bystander.pem"}
        cls.bystander = subprocess.Popen(["clhsm", "suci", "decrypt"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                         text=True, bufsize=1, env=environment)
        cls.addClassCleanup(cls.bystander.communicate)

    def tearDown(self):
        self.bystander.stdin.write(SUCI + "\n")
        self.assertEqual(self.bystander.stdout.readline(), "imsi-274012001002086\n")
        self.assertIsNone(self.daemon.poll())

    def channel(self, name):
        key, certificate = blocks(name)[:2] if name else (None, None)
        credentials = grpc.ssl_channel_credentials(blocks("first")[2], key, certificate)
        options = [("grpc.ssl_target_name_override", "member.clhsm.invalid"), ("grpc.enable_http_proxy", 0)]
        return self.enterContext(grpc.secure_channel(self.address, credentials, options))

    def attach(self, name, slot):
        application = Application(self.channel(name), slot)
        self.addCleanup(application.requests.put, None)
        return application

    def call(self, channel, request, method="/clhsm.v1.Hsm/Call"):
        """Gives the reply, or gRPC's status."""
        given = request if isinstance(request, bytes) else request.SerializeToString()
        try:
            return pb.Reply.FromString(channel.unary_unary(method)(given, timeout=60))
        except grpc.RpcError as error:
            return error.code()

    def test_only_a_certificate_of_this_authority_gets_in(self):
        describe = pb.Request(function=pb.DESCRIBE)
        self.assertEqual(len(self.call(self.channel("first"), describe).data), 16)
        plain = self.enterContext(grpc.insecure_channel(self.address, [("grpc.enable_http_proxy", 0)]))
        for channel in plain, self.channel(None), self.channel("stranger"):
            self.assertEqual(self.call(channel, describe), grpc.StatusCode.UNAVAILABLE)
        serving = self.channel("first").unary_unary("/grpc.health.v1.Health/Check")(b"")
        self.assertEqual(serving, b"\x08\x01")

    def test_revoking_ends_what_is_open_and_reissuing_does_not_revive_it(self):
        clhsm("client issue passing --partition second")
        application = self.attach("passing", 1)
        self.assertEqual(application.decrypt().data.hex(), "00012080f6")
        clhsm("client assign passing --partition first")
        while application.decrypt().code == 0:
            time.sleep(0.02)
        self.assertEqual(application.decrypt().code, CKR_DEVICE_REMOVED)
        clhsm("client revoke passing")
        self.assertRaises(grpc.RpcError, next, application.replies)
        describe = pb.Request(function=pb.DESCRIBE)
        self.assertEqual(self.call(self.channel("passing"), describe), grpc.StatusCode.PERMISSION_DENIED)
        clhsm("client issue passing --partition second --out again.pem")
        self.assertEqual(self.call(self.channel("again"), describe).code, 0)
        self.assertEqual(self.call(self.channel("passing"), describe), grpc.StatusCode.PERMISSION_DENIED)

    def test_nothing_of_another_partition_or_client_can_be_named(self):
        first, second = self.attach("first", 0), self.attach("second", 1)
        self.assertEqual(list(second.ask(pb.GET_SLOT_LIST).numbers), [1])
        for function in pb.GET_TOKEN_INFO, pb.OPEN_SESSION, pb.INIT_TOKEN, pb.CLOSE_ALL_SESSIONS:
            self.assertEqual(second.ask(function, slot=0, flags=CKF_SERIAL_SESSION).code, CKR_SLOT_ID_INVALID)
        second.ask(pb.RESTORE, logins=[first.login], sessions=[pb.Session(handle=77, slot=0)])
        self.assertEqual(second.decrypt(session=77).code, CKR_SESSION_HANDLE_INVALID)

        stolen = pb.Request(function=pb.GET_SESSION_INFO, **first.fields)
        self.assertEqual(self.call(self.channel("first"), stolen).code, 0)
        self.assertEqual(self.call(self.channel("second"), stolen), grpc.StatusCode.NOT_FOUND)

        # Not even with the right ticket, nor on its own slot with that ticket.
        portable = dict(application=b"", object=2, logins=[first.login])
        self.assertEqual(first.decrypt(slot=0, **portable).data.hex(), "00012080f6")
        self.assertEqual(second.decrypt(slot=0, **portable).code, CKR_SLOT_ID_INVALID)
        self.assertTrue(second.decrypt(slot=1, **portable).is_for_home)
        # The view that the ticket has opened is not open to those who have none.
        self.assertNotEqual(first.decrypt(slot=0, **(portable | {"logins": [{"role": CKU_USER}]})).code, 0)

        # One client of both partitions cannot cross between them either.
        channel = self.enterContext(grpc.insecure_channel("unix:socket", [("grpc.default_authority", "x")]))
        both = Application(channel, 0)
        other = both.ask(pb.OPEN_SESSION, slot=1, flags=CKF_SERIAL_SESSION).numbers[0]
        both.ask(pb.LOGIN, session=other, flags=CKU_USER, pin=os.environ["CLHSM_PIN"].encode())
        self.assertEqual(both.decrypt(session=other).code, CKR_KEY_HANDLE_INVALID)
        self.assertEqual(both.ask(pb.GET_ATTRIBUTES, session=other, object=both.key).code, CKR_OBJECT_HANDLE_INVALID)
        both.requests.put(None)

    def test_a_key_and_the_store_stay_on_the_server(self):
        first = self.attach("first", 0)
        reply = first.ask(pb.GET_ATTRIBUTES, object=first.key, numbers=[CKA_VALUE])
        self.assertEqual((reply.data, list(reply.numbers)), (b"", [CKA_VALUE]))
        local = self.enterContext(grpc.insecure_channel("unix:socket", [("grpc.default_authority", "x")]))
        for channel in self.channel("first"), local:
            self.assertEqual(self.call(channel, b"", "/clhsm.v1.Hsm/Follow"), grpc.StatusCode.PERMISSION_DENIED)

    def test_oversized_and_malformed_messages_are_refused(self):
        channel = self.channel("first")
        self.assertEqual(self.call(channel, pb.Request(data=bytes(2 << 20))), grpc.StatusCode.RESOURCE_EXHAUSTED)
        crowded = pb.Request(function=pb.DESCRIBE, attributes=[pb.Attribute()] * 5000)
        for request in b"", b"\xff\xff\xff", b"\x08\x63", b"\x08\x01\x7a\x7f", crowded, pb.Request(function=pb.ATTACH):
            self.assertEqual(self.call(channel, request).code, CKR_ARGUMENTS_BAD)

    def test_no_length_or_pointer_is_trusted(self):
        first = self.attach("first", 0)
        invalid = CKR_MECHANISM_PARAM_INVALID
        for pointer, expected in (89, 0), (90, invalid), (0x7F0000000000, invalid):
            memory = struct.pack("<11Q", 1, 6, 32, pointer, 6, 128, 5, 256, 64, 0, 0) + OUTPUT[:32]
            ecies = pb.Mechanism(type=CKM_ECIES, parameter=1, parameter_size=88, memory=memory)
            self.assertEqual(first.ask(pb.CHECK, flags=CKF_DECRYPT, object=first.key, mechanism=ecies).code, expected)
        pointers = pb.Attribute(type=CKA_UNWRAP_TEMPLATE, value=struct.pack("<3Q", CKA_VALUE, 0x7F0000000000, 8))
        self.assertEqual(first.ask(pb.FIND_OBJECTS, attributes=[pointers]).code, CKR_ARGUMENTS_BAD)
        self.assertEqual(first.ask(pb.GENERATE_RANDOM, room=2**40).code, CKR_ARGUMENTS_BAD)
        digest = first.ask(pb.OPERATE, flags=CKF_DIGEST, mechanism={"type": CKM_SHA256}, data=b"abc", room=2**63)
        self.assertEqual(digest.data, hashlib.sha256(b"abc").digest())

        data, result = dict(role=1, data=OUTPUT * 2, length=len(OUTPUT)), dict(role=2, length=5)
        batch = dict(flags=CKF_DECRYPT, mechanism={"type": CKM_CLHSM_SUCI}, object=first.key)
        self.assertEqual(first.ask(pb.BATCH, count=2, columns=[data, result], **batch).data.hex(), "00012080f6" * 2)
        for count, columns in (3, [data, result]), (2**40, [data, result]), (2, [data, result | {"length": 2**31}]), \
                (2, [data | {"lengths": struct.pack("<2I", 45, 2**32 - 1)}, result]), (2, [data, result, result]):
            self.assertEqual(first.ask(pb.BATCH, count=count, columns=columns, **batch).code, CKR_ARGUMENTS_BAD)

    def test_requests_with_ids_are_answered_on_other_threads(self):
        first = self.attach("first", 0)
        memory = struct.pack("<11Q", 1, 6, 32, 89, 6, 128, 5, 256, 64, 0, 0) + OUTPUT[:32]
        ecies = pb.Mechanism(type=CKM_ECIES, parameter=1, parameter_size=88, memory=memory)
        stray = pb.Mechanism(type=CKM_ECIES, parameter=0x7F0000000000, parameter_size=88, memory=memory)
        kinds = [(dict(flags=CKF_DECRYPT, mechanism=ecies, data=OUTPUT), 0, bytes.fromhex("00012080f6")),
                 (dict(flags=CKF_DIGEST, mechanism={"type": CKM_SHA256}), 0, hashlib.sha256().digest()),
                 (dict(flags=CKF_DECRYPT, mechanism=stray, data=OUTPUT), CKR_MECHANISM_PARAM_INVALID, b"")]
        ids = range(1, 901)
        for number in ids:
            fields = first.fields | kinds[number % 3][0]
            first.requests.put(pb.Request(function=pb.OPERATE, id=number, object=first.key, room=32, **fields))
        replies = [next(first.replies) for _ in ids]
        self.assertEqual(sorted(reply.id for reply in replies), list(ids))
        for reply in replies:
            self.assertEqual((reply.code, reply.data), kinds[reply.id % 3][1:])
        self.assertEqual(first.ask(pb.GET_SESSION_INFO, id=7).id, 7)
        self.assertEqual(first.decrypt(id=8, application=b"unknown").code, CKR_DEVICE_ERROR)

    def test_a_client_has_only_so_many_streams(self):
        clhsm("client issue greedy --partition first")
        channel, streams = self.channel("greedy"), []
        for _ in range(8):
            requests = SimpleQueue()
            self.addCleanup(requests.put, None)
            requests.put(pb.Request(function=pb.DESCRIBE))
            streams.append(channel.stream_stream("/clhsm.v1.Hsm/Calls", *CODECS)(iter(requests.get, None)))
            self.assertEqual(next(streams[-1]).code, 0)
        self.assertEqual(self.call(channel, pb.Request(function=pb.DESCRIBE)), grpc.StatusCode.RESOURCE_EXHAUSTED)


if __name__ == "__main__":
    unittest.main()
