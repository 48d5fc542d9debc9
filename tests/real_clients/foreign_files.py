"""Each kind of file that clhsm reads, as another implementation writes it."""
import csv
import json
import subprocess
import unittest
from datetime import datetime
from pathlib import Path

import tomli_w
import yaml
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, x25519
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.hmac import HMAC
from cryptography.hazmat.primitives.kdf.x963kdf import X963KDF
from cryptography.hazmat.primitives.serialization import Encoding, PrivateFormat, PublicFormat, pkcs12
from pycrate_mobile.TS24501_IE import FGSID
from scapy.layers.dot11 import Dot11, Dot11FCS, Dot11QoS, RadioTap
from scapy.layers.l2 import LLC, SNAP, CookedLinux, CookedLinuxV2, Dot1Q, Ether
from scapy.utils import PcapNgWriter, PcapWriter

import road_pki as pki

UNENCRYPTED = serialization.NoEncryption()


def clhsm(*arguments, given=""):
    done = subprocess.run(["clhsm", *arguments], input=given, text=True, capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.splitlines()


def public_value(key):
    is_a = isinstance(key, x25519.X25519PrivateKey)
    form = (Encoding.Raw, PublicFormat.Raw) if is_a else (Encoding.X962, PublicFormat.CompressedPoint)
    return key.public_key().public_bytes(*form)


def concealed(key, plaintext):
    """The three parts of a scheme output, by TS 33.501 annex C.3."""
    is_a = isinstance(key, x25519.X25519PrivateKey)
    own = x25519.X25519PrivateKey.generate() if is_a else ec.generate_private_key(ec.SECP256R1())
    secret = own.exchange(key.public_key()) if is_a else own.exchange(ec.ECDH(), key.public_key())
    keys = X963KDF(hashes.SHA256(), 64, public_value(own)).derive(secret)
    ciphertext = Cipher(algorithms.AES(keys[:16]), modes.CTR(keys[16:32])).encryptor().update(plaintext)
    mac = HMAC(keys[32:], hashes.SHA256())
    mac.update(ciphertext)
    return public_value(own), ciphertext, mac.finalize()[:8]


class Subscribers(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.keys = {1: x25519.X25519PrivateKey.generate(), 2: ec.generate_private_key(ec.SECP256R1())}
        for number, key in cls.keys.items():
            Path(f"{number}.key").write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, UNENCRYPTED))
        hnet = [{"id": number, "scheme": number, "key": f"{number}.key"} for number in cls.keys]
        Path("udm.yaml").write_text(yaml.safe_dump({"udm": {"hnet": hnet}}))
        clhsm("key", "import", "--from", "open5gs", "udm.yaml")

    def test_a_free5gc_configuration_gives_the_same_keys(self):
        values = self.keys[1].private_bytes_raw().hex(), f"{self.keys[2].private_numbers().private_value:064x}"
        profiles = [{"ProtectionScheme": place + 1, "PrivateKey": value} for place, value in enumerate(values)]
        for is_flow in False, True:
            text = yaml.safe_dump({"configuration": {"SuciProfile": profiles}}, default_flow_style=is_flow)
            Path("udmcfg.yaml").write_text(text)
            listed = json.loads("".join(clhsm("key", "import", "--from", "free5gc", "udmcfg.yaml", "--json")))
            self.assertEqual([(key["state"], key["public_key"]) for key in listed],
                             [("present", public_value(key).hex()) for key in self.keys.values()])

    def test_mobile_identities_and_nais(self):
        def identity(supi_format, value):
            element = FGSID()
            element.encode(1, {"Fmt": supi_format, "Value": value})
            return element.to_bytes()

        lines, supis = [], []
        homes = ("00101", "0000", "1234567891"), ("310410", "0017", "123456789"), ("20893", "678", "7")
        for plmn, routing, msin in homes:
            fields = {"PLMN": plmn, "RoutingInd": routing}
            clear = identity(0, {**fields, "ProtSchemeID": 0, "Output": msin})
            lines.append(clear.hex(" "))
            for number, key in self.keys.items():
                parts = dict(zip(("ECCEphemPK", "CipherText", "MAC"), concealed(key, clear[8:])))
                value = {**fields, "ProtSchemeID": number, "HNPKID": number, "Output": parts}
                lines.append(identity(0, value).hex(":"))
            supis += [f"imsi-{plmn}{msin}"] * 3
        point, ciphertext, mac = (part.hex() for part in concealed(self.keys[2], b"user17"))
        nai = f"type1.rid678.schid2.hnkey2.ecckey{point}.cip{ciphertext}.mac{mac}@example.org"
        lines += [nai, identity(1, nai).hex()]
        self.assertEqual(clhsm("suci", "decrypt", given="\n".join(lines)), supis + ["nai-user17@example.org"] * 2)

    def test_csv_in_each_dialect(self):
        suci = "suci-0-001-01-0-1-1-" + b"".join(concealed(self.keys[1], bytes.fromhex("2143658719"))).hex()
        rows = [["note", "SUCI", "IMSI"], *([note, suci, "001011234567891"] for note in ('a, "b";\tc', "d\r\ne", ""))]
        for encoding, options in (("utf-8-sig", {}), ("utf-16", {"dialect": "excel-tab"}),
                                  ("utf-8", {"dialect": "unix"}), ("utf-8", {"delimiter": ";"})):
            with open("table.csv", "w", encoding=encoding, newline="") as file:
                csv.writer(file, **options).writerows(rows)
            self.assertEqual(clhsm("suci", "decrypt", "table.csv"), ["imsi-001011234567891"] * 3)
            self.assertEqual(clhsm("suci", "encrypt", "--hn-id", "0", "--mnc-digits", "2", "table.csv"),
                             ["suci-0-001-01-0-0-0-1234567891"] * 3)


class Administration(unittest.TestCase):
    def test_pkcs12(self):
        key = ec.generate_private_key(ec.SECP384R1())
        name = x509.Name.from_rfc4514_string("CN=test")
        builder = x509.CertificateBuilder(name, name, key.public_key(), 1, datetime(2020, 1, 1), datetime(2040, 1, 1))
        Path("key.pfx").write_bytes(pkcs12.serialize_key_and_certificates(
            b"alias", key, builder.sign(key, hashes.SHA384()), None, serialization.BestAvailableEncryption(b"secret")))
        Path("passphrase").write_text("secret")
        self.assertEqual(len(clhsm("key", "import", "--label", "p", "--passphrase-file", "passphrase", "key.pfx")), 2)
        for kind in "private-key", "certificate":
            self.assertEqual(clhsm("key", "public", "--label", "p", "--class", kind), key.public_key().public_bytes(
                Encoding.PEM, PublicFormat.SubjectPublicKeyInfo).decode().splitlines())

    def test_settings(self):
        settings = Path("home/clhsm.toml")
        self.addCleanup(settings.unlink)
        settings.write_text(tomli_w.dumps({"client": {"servers": [f"unix:{Path.cwd()}/nowhere"], "timeout_ms": 100}}))
        done = subprocess.run(["clhsm", "key", "list"], text=True, capture_output=True)
        self.assertIn("/nowhere", done.stderr)


class Captures(unittest.TestCase):
    def test_each_link_layer_in_pcap_and_pcapng(self):
        root = pki.Holder(certIssuePermissions=[pki.group()])
        Path("root.cert").write_bytes(root.encoded())
        message = pki.Holder(root, appPermissions=[{"psid": 0x82}]).message(psid=0x82)  # as in the WSMP header
        # Both headers are as units on the road send them: WSMP's with power, channel and rate.
        wsmp = bytes.fromhex("0b030401930f01b410010c008002") + (0x8000 | len(message)).to_bytes(2, "big") + message
        everyone, sender = "ff:ff:ff:ff:ff:ff", "02:00:00:00:00:01"
        addresses = {"type": 2, "addr1": everyone, "addr2": sender, "addr3": everyone}
        for kind, payload in (0x88dc, wsmp), (0x8947, bytes.fromhex("12001a02") + message):
            ethernet, snap = Ether(dst=everyone, src=sender), LLC(dsap=0xaa, ssap=0xaa, ctrl=3) / SNAP(code=kind)
            radio = RadioTap(present="Flags+dBm_AntSignal", Flags="FCS", dBm_AntSignal=-60)
            for header in (Ether(dst=everyone, src=sender, type=kind), ethernet / Dot1Q(vlan=5, type=kind),
                           Dot11(**addresses) / snap, radio / Dot11FCS(subtype=8, **addresses) / Dot11QoS() / snap,
                           CookedLinux(proto=kind), CookedLinuxV2(proto=kind)):
                frame = header / payload
                frame.time = 1704067200.5
                for writer in PcapWriter, PcapNgWriter:
                    with writer("capture") as capture:
                        capture.write(frame)
                    self.assertEqual(clhsm("v2x", "verify", "--trust", "root.cert", "--at", "capture", "capture"),
                                     ["valid"], frame.summary())


clhsm("init", "--label", "test")
unittest.main()
