"""clhsm v2x against another implementation, in both directions."""
import json
import subprocess
import unittest
from pathlib import Path

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric import ec, utils

import road_pki as pki
from road_pki import AT, NOW, Dot2, Holder, group, rng
from road_trials import authority_of

SECOND = 10**6


def clhsm(*arguments, lines=()):
    done = subprocess.run(["clhsm", *arguments], input="\n".join(lines), text=True, capture_output=True)
    assert done.returncode in (0, 1), done.stderr
    return done.stdout.splitlines()


def verify(messages, anchors, *options, revoked=()):
    Path("anchors").write_text("\n".join(holder.encoded().hex() for holder in anchors))
    Path("revoked").write_text("\n".join(one.hex() for one in revoked))
    lines = clhsm("v2x", "verify", "--json", "--at", AT, "--trust", "anchors", "--revoked", "revoked",
                  "--profile", "36:form=any", "--profile", "37:form=any", *options,
                  lines=[message.hex() for message in messages])
    assert len(lines) == len(messages)
    return [json.loads(line) for line in lines]


class Verifying(unittest.TestCase):
    def check(self, cases, anchors, *options, **named):
        results = verify([message for _, message in cases], anchors, *options, **named)
        self.assertEqual([result["verdict"] for result in results], [verdict for verdict, _ in cases], results)

    def test_every_optional_field_and_form_of_point_is_read(self):
        roots = [authority_of(curve=curve) for curve in pki.CURVES]
        plain = authority_of(roots[2])
        authorities = [plain, *(authority_of(root, curve=root.curve) for root in roots)]
        messages, expected = [], []
        for _ in range(150):
            implicit = rng.random() < 0.3
            authority = plain if implicit else rng.choice(authorities)
            psid, ssp = rng.choice([0, 36, 255, 256, 0x204097]), rng.randbytes(rng.randint(1, 31))
            permission = {"psid": psid, "ssp": (rng.choice(["opaque", "bitmapSsp"]), ssp)}
            holder = Holder(authority, "NistP256" if implicit else rng.choice(list(pki.CURVES)), implicit,
                            appPermissions=[{"psid": 99}, permission], **pki.random_certificate_fields())
            for by_digest in (False, True):
                payload = rng.randbytes(rng.choice([0, 1, 127, 128, 300]))
                content = rng.choice([("unsecuredData", payload)] * 3 + [holder.signed(), pki.encrypted_content()])
                header = pki.random_header_fields(authority)
                messages.append(holder.message(content, [authority], by_digest, psid=psid, **header))
                inner = pki.as_sent(Dot2.Ieee1609Dot2Data, {"protocolVersion": 3, "content": content})
                expected.append({
                    "verdict": "valid", "psid": psid, "signer": holder.id().hex(), "ssp": ssp.hex(),
                    "generated": "2024-01-01T00:00:00.000000Z",
                    **({"payload": payload.hex()} if content[0] == "unsecuredData" else {"nested": inner.hex()})})
        results = verify([message + bytes(rng.choice([0, 1, 500])) for message in messages], roots,
                         "--position", "42.3314,-83.0458", "--distance", "9", "--country", "840/1")
        for result in results:
            result.pop("needs_location", None), result.pop("assurance_level", None)
        self.assertEqual(results, expected)
        cut = [messages[0][:size] for size in range(1, len(messages[0]))] + [messages[0] + b"\1"]
        self.check([("malformed", message) for message in cut], roots)

    def test_no_changed_bit_of_a_message_goes_unnoticed(self):
        root = authority_of()
        for implicit in (False, True):
            value = {"protocolVersion": 3, "content": Holder(root, implicit=implicit).signed()}
            message = pki.canonical(Dot2.Ieee1609Dot2Data, value)
            changed = [message[:bit // 8] + bytes([message[bit // 8] ^ 1 << bit % 8]) + message[bit // 8 + 1:]
                       for bit in range(8 * len(message))]
            verdicts = [result["verdict"] for result in verify([message, *changed], [root])]
            # One bit turns an x-only r into a compressed one, in the message and in an explicit certificate.
            self.assertEqual((verdicts.count("valid"), verdicts.count("replayed")), (1, 1 if implicit else 2))

    def test_an_unknown_extension_is_skipped(self):
        root = authority_of()
        holder = Holder(root)
        header = b"\xc0\x01\x24" + (NOW * SECOND).to_bytes(8, "big") + b"\x03\x06\x00\x40" + b"\x02hi"
        data = b"\x40\x03\x80\x01x" + header
        signature = pki.as_sent(Dot2.SignedData._cont["signature"], holder.sign(holder.digest(data)))
        self.check([("valid", b"\x03\x81\x00" + data + b"\x81\x01\x01" + holder.encoded() + signature)], [root])

    def test_what_the_standard_forbids_a_receiver_to_pass_over_is_refused(self):
        root = authority_of()
        holder = Holder(root)

        def with_payload(payload):
            data = payload + b"\x40\x01\x24" + (NOW * SECOND).to_bytes(8, "big")
            signature = pki.as_sent(Dot2.SignedData._cont["signature"], holder.sign(holder.digest(data)))
            return b"\x03\x81\x00" + data + b"\x81\x01\x01" + holder.encoded() + signature

        regional = Holder(root, region=("identifiedRegion", [("countryOnly", 0x0100)])).message()
        self.check([
            ("valid", with_payload(b"\x20\x81\x30" + bytes(48))),
            ("malformed", with_payload(b"\x20\x83\x30" + bytes(48))),
            ("malformed", with_payload(b"\x80\x02\x07\x80\x00")),  # omitted
            ("not permitted", holder.message(pduFunctionalType=2)),
            ("malformed", Holder(root, appPermissions=[{"psid": 36}, {"psid": 36, "ssp": ("opaque", b"a")}]).message()),
            ("valid", regional),
            ("malformed", regional.replace(b"\x83\x01\x01\x80\x01\x00", b"\x83\x01\x01\x83\x01\x00")),
            ("malformed", regional.replace(b"\x83\x01\x01\x80\x01\x00", b"\x84\x04\x01\x80\x01\x00")),
        ], [root])

    def test_nesting_has_a_limit(self):
        root = authority_of()
        holder = Holder(root)
        content = holder.signed(holder.signed())
        self.check([("valid", holder.message(content)), ("malformed", holder.message(holder.signed(content)))], [root])

    def test_a_chain_must_reach_an_anchor_through_authorities(self):
        root, stranger = authority_of(), authority_of()
        middle = authority_of(root)
        vehicle, implicit = Holder(middle), Holder(middle, implicit=True)
        impostor = authority_of(root)
        impostor.certificate = middle.certificate
        implicit_authority = authority_of(root, implicit=True)
        self.check([
            ("unknown signer", vehicle.message(by_digest=True)),
            ("untrusted", vehicle.message()),
            ("unknown signer", vehicle.message(by_digest=True)),
            ("valid", vehicle.message(chain=[middle])),
            ("valid", vehicle.message(("unsecuredData", b"more"), by_digest=True)),
            ("valid", implicit.message()),
            ("untrusted", Holder(stranger).message(chain=[stranger])),
            ("untrusted", Holder().message()),
            ("untrusted", Holder(impostor).message()),
            ("bad signature", Holder(impostor, implicit=True).message()),
            ("untrusted", Holder(vehicle).message(chain=[vehicle])),
            ("untrusted", Holder(implicit_authority).message(chain=[implicit_authority])),
        ], [root])

    def test_times(self):
        root = authority_of()
        old, young = authority_of(root, start=NOW - 7200), authority_of(root, start=NOW + 1)
        vehicle = Holder(root)
        self.check([
            ("expired", vehicle.message(generationTime=2**64 - 1)),
            ("expired", vehicle.message(generationTime=NOW * SECOND - 2, expiryTime=NOW * SECOND - 1)),
            ("malformed", vehicle.message(expiryTime=NOW * SECOND)),
            ("valid", Holder(root, start=NOW, hours=1).message()),
            ("expired", Holder(root, start=NOW + 1).message()),
            ("expired", Holder(root, start=NOW - 7200).message(generationTime=NOW * SECOND - 1)),
            ("expired", Holder(old).message(chain=[old])),
            ("expired", Holder(young).message(chain=[young])),
        ], [root])

    def test_each_service_has_its_own_limits_unless_options_set_them(self):
        root = authority_of()
        sender = Holder(root, appPermissions=[{"psid": psid} for psid in (0x20, 36, 37, 0x83, 9999)])

        def edges(psid, age, ahead):
            return [(verdict, sender.message(psid=psid, generationTime=NOW * SECOND + round(seconds * SECOND) + more))
                    for verdict, seconds, more in
                    (("valid", -age, 0), ("expired", -age, -1), ("valid", ahead, 0), ("expired", ahead, 1))]

        self.check(edges(36, 2, 0.04) + edges(37, 600, 0.04) + edges(0x20, 30, 30) + edges(0x83, 600, 30) +
                   edges(9999, 600, 0.04), [root])
        self.check(edges(36, 90, 90) + edges(9999, 90, 90) + edges(37, 5, 90), [root], "--max-age", "90",
                   "--profile", "37:age=5")
        self.check(edges(36, 2, 0.22) + edges(9999, 1.5, 0) + edges(37, 600, 0.04), [root],
                   "--profile", "0x24:ahead=0.22", "--profile", "other:age=1.5,ahead=0")
        undated = [sender.message(psid=psid, generationTime=None) for psid in (36, 0x20, 0x20)]
        self.check(list(zip(["expired", "valid", "replayed"], undated)), [root])
        self.check(list(zip(["valid", "expired", "expired"], undated)), [root],
                   "--profile", "36:undated=yes", "--profile", "32:undated=no")

    def test_the_same_signed_data_is_a_replay_in_any_form(self):
        root = authority_of()
        for holder in Holder(root), Holder(root, implicit=True), Holder(root, "BrainpoolP384r1"):
            signed = holder.signed()
            signature = signed[1]["signature"][1]
            x, s = signature["rSig"].canonical[1], int.from_bytes(signature["sSig"], "big")
            whole = (f"uncompressedP{8 * holder.size}", {"x": x, "y": x})
            copies = []
            for signature["rSig"] in ("x-only", x), ("compressed-y-0", x), ("compressed-y-1", x), whole:
                for either in s, pki.ORDERS[holder.curve] - s:
                    signature["sSig"] = either.to_bytes(holder.size, "big")
                    copies.append(pki.as_sent(Dot2.Ieee1609Dot2Data, {"protocolVersion": 3, "content": signed}))
            copies += [copies[0] + b"\0", holder.message(by_digest=True), b"\x12\0\5\1" + copies[0]]
            others = [("valid", holder.message(("unsecuredData", b"other"))), ("valid", Holder(root).message())]
            self.check([("valid", copies[0]), *(("replayed", copy) for copy in copies), *others], [root])
            for options in ["--signature-only"], ["--profile", "36:repeats=yes"]:
                self.check([("valid", copy) for copy in copies], [root], *options)

    def test_a_message_that_is_signed_once_lasts_until_it_expires(self):
        root = authority_of()
        unit = Holder(root, appPermissions=[{"psid": psid} for psid in (0x20, 36, 0x83, 0x204097, 622)])

        def made(psid, seconds_ago, **more):
            return unit.message(psid=psid, generationTime=(NOW - seconds_ago) * SECOND, **more)

        later = {"expiryTime": (NOW + 3600) * SECOND}
        lasting = [made(0x83, 3000, **later), made(0x204097, 3000, **later), made(622, 3000)]
        self.check([
            *(("valid", message) for message in lasting * 3),
            ("expired", made(0x83, 3000, expiryTime=NOW * SECOND - 1)),
            ("expired", made(0x83, -31, **later)),
            ("expired", made(36, 3, **later)),
            *zip(["valid", "replayed"], [made(0x20, 1, **later)] * 2),
            *zip(["valid", "replayed"], [made(0x83, 1)] * 2),
        ], [root])
        self.check([("expired", lasting[0])], [root], "--profile", "0x83:until-expiry=no")

    def test_permissions(self):
        root = authority_of()
        bitmap = ("bitmapSspRange", {"sspValue": b"\x01\x00", "sspBitmask": b"\xff\x0f"})
        ranges = [{"psid": 36, "sspRange": bitmap}, {"psid": 37, "sspRange": ("opaque", [b"", b"a"])}]
        narrow = authority_of(root, group(("explicit", ranges)))
        mixed = authority_of(root, group(("explicit", ranges)), group())

        def under(authority, psid=36, ssp=None):
            permission = {"psid": psid, **({"ssp": ssp} if ssp else {})}
            return Holder(authority, appPermissions=[permission]).message(chain=[authority], psid=psid)

        self.check([
            ("not permitted", Holder(root).message(psid=37)),
            ("not permitted", narrow.message()),
            ("valid", under(narrow, 36, ("bitmapSsp", b"\x01\xf0"))),
            ("not permitted", under(narrow, 36, ("bitmapSsp", b"\x01\x01"))),
            ("not permitted", under(narrow, 36, ("bitmapSsp", b"\x01"))),
            ("valid", under(narrow, 37)),
            ("valid", under(narrow, 37, ("opaque", b"a"))),
            ("not permitted", under(narrow, 37, ("opaque", b"b"))),
            ("not permitted", under(narrow, 38)),
            ("valid", under(mixed, 38)),
            ("not permitted", under(mixed, 37, ("opaque", b"b"))),
            ("not permitted", under(authority_of(root, group(minChainLength=2)))),
            ("not permitted", under(authority_of(root, group(eeType=(0x40, 8))))),
            ("not permitted", under(authority_of(mixed), 38)),
        ], [root])

    def test_revoking_covers_all_beneath_and_a_certificate_whose_s_is_negated(self):
        root = authority_of()
        middle, listed, good = authority_of(root), Holder(root), Holder(root)
        ids = [middle.id(), b"\0\0" + listed.id()]
        cases = [("revoked", listed.message(by_digest=True)), ("revoked", listed.message())]
        signature = listed.certificate["signature"][1]
        signature["sSig"] = (pki.ORDERS["NistP256"] - int.from_bytes(signature["sSig"], "big")).to_bytes(32, "big")
        cases += [("revoked", listed.message()), ("revoked", Holder(middle).message(chain=[middle]))]
        self.check([*cases, ("valid", good.message())], [root], revoked=ids)

    def test_signature_only_needs_no_chain_and_no_clock(self):
        root = authority_of()
        stale = Holder(authority_of(), start=1)
        self.check([
            ("valid", stale.message(generationTime=5)),
            ("valid", stale.message(by_digest=True)),
            ("bad signature", stale.message().replace(b"hello", b"jello")),
            ("not permitted", stale.message(psid=1)),
            ("valid", Holder(root, implicit=True).message()),
            ("untrusted", Holder(authority_of(), implicit=True).message()),
        ], [root], "--signature-only")


class Generating(unittest.TestCase):
    def test_pycrate_reads_the_traffic_and_finds_the_same_forgeries(self):
        lines = clhsm("v2x", "generate", "pki", "--vehicles", "4", "--seconds", "3", "--forgeries", "20",
                      "--pseudonym-seconds", "1")
        known = {}

        def holds(signer, data, signature):
            Dot2.Certificate.from_coer(signer)
            form, x = Dot2.Certificate()["toBeSigned"]["verifyKeyIndicator"][1][1]
            key = ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), bytes([2 + int(form[-1])]) + x)
            r, s = (int.from_bytes(part, "big") for part in (signature[1]["rSig"][1], signature[1]["sSig"]))
            digest = pki.hash_for(32, pki.hash_for(32, data) + pki.hash_for(32, signer))
            try:
                key.verify(utils.encode_dss_signature(r, s), digest, pki.algorithm_for(32))
                return True
            except InvalidSignature:
                return False

        def verdict_on(line):
            Dot2.Ieee1609Dot2Data.from_coer(bytes.fromhex(line))
            value = Dot2.Ieee1609Dot2Data()
            self.assertEqual(pki.encode(Dot2.Ieee1609Dot2Data, value).hex(), line)
            signed = value["content"][1]
            kind, signer = signed["signer"]
            if kind == "certificate":
                contents = pki.encode(Dot2.ToBeSignedCertificate, signer[0]["toBeSigned"])
                if not holds(Path("pki/authority.cert").read_bytes(), contents, signer[0]["signature"]):
                    return "invalid: untrusted"
                certificate = pki.encode(Dot2.Certificate, signer[0])
                signer = pki.hash_for(32, certificate)[-8:]
                known[signer] = certificate
            data = pki.encode(Dot2.ToBeSignedData, signed["tbsData"])
            return "valid" if holds(known[signer], data, signed["signature"]) else "invalid: bad signature"

        self.assertEqual([verdict_on(line) for line in lines], Path("pki/verdicts.txt").read_text().splitlines())
        self.assertEqual(len(lines), 120)
        self.assertGreaterEqual(len(known), 12)
