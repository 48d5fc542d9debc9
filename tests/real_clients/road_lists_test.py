"""Trust lists, chain files and CRLs that pycrate has encoded."""
import base64
import os
import select
import signal
import socket
import subprocess

import road_lists as lists
from road_lists import Lists, ctl, entry
from road_pki import AT, NOW, Holder
from road_trials import Trial, authority_of, new_root, put, run


def new_manager(ssp=b"\1\xc8"):
    return Holder(curve="BrainpoolP384r1", appPermissions=[{"psid": 624, "ssp": ("bitmapSsp", ssp)}])


def new_electors(count=5):
    return [Holder(curve="BrainpoolP384r1", appPermissions=[{"psid": 35, "ssp": ("opaque", b"\x80\0\2")}])
            for _ in range(count)]


def altered(data):
    return data[:-1] + bytes([data[-1] ^ 1])


def delete(holder):
    return ("delete", ("cert", holder.id()))


class Europe(Trial):
    def setUp(self):
        self.manager, self.root = new_manager(), new_root()
        self.authority = authority_of(self.root)
        self.vehicle = Holder(self.authority)
        centre = ("add", ("dc", {"url": "http://dc.invalid/", "certs": [self.root.id()]}))
        self.ectl = ctl(self.manager, "tlm", 255, [entry("tlm", self.manager), entry("rca", self.root), centre])
        self.ctl = ctl(self.root, "rca", 7, [entry("ea", authority_of(self.root)), entry("aa", self.authority)])

    def test_trust_runs_from_the_manager_through_both_lists_in_any_order(self):
        stranger = authority_of(new_root())
        cases = [("valid", self.vehicle.message()), ("untrusted", Holder(stranger).message())]
        self.check(cases, trust=[self.manager, self.ectl, self.ctl])
        results = self.check(cases, trust=[base64.b64encode(self.ctl), self.ectl.hex().encode("utf-16"), self.manager])
        self.assertEqual(results[1]["wanted"], stranger.id().hex())
        self.assertEqual(self.shown(self.ectl)["commands"][1]["certificate"]["id"], self.root.id().hex())

    def test_a_list_needs_an_anchor_a_right_signature_and_the_right_to_be_issued(self):
        self.check_stops("trust list manager " + self.manager.id().hex(), trust=[self.ectl])
        self.check_stops("trust list manager", trust=[self.ectl, new_manager()])
        self.check_stops("is not trusted", trust=[self.manager, self.ctl])
        self.check_stops("signature is wrong", trust=[self.manager, altered(self.ectl)])
        self.check_stops("cut short", trust=[self.manager, self.ectl[:-9]])
        self.check_stops("SSP does not permit", trust=[self.root, ctl(self.root, "tlm", 1, [entry("rca", new_root())])])
        self.check_stops("may not", trust=[self.root, ctl(self.root, "rca", 1, [entry("rca", new_root())])])
        self.check_stops("lacks PSID 624", trust=[self.root, ctl(self.authority, "rca", 1, [])])
        self.check_stops("not valid when it was issued", trust=[self.root, ctl(self.root, "rca", 1, [], age=9999)])

    def test_deltas_apply_in_their_order_and_across_the_wrap_of_the_sequence(self):
        other = new_root()
        adding = ctl(self.manager, "tlm", 0, [entry("rca", other)], False, age=90)
        deleting = ctl(self.manager, "tlm", 1, [delete(self.root)], False, age=80)
        cases = [("untrusted", self.vehicle.message()), ("valid", Holder(other).message())]
        self.check(cases, trust=[deleting, adding, self.ectl, self.manager])
        self.check_stops("the one before it is missing", trust=[deleting, self.ectl, self.manager])
        withdrawing = ctl(self.root, "rca", 8, [delete(self.authority)], False, age=90)
        results = self.check([("revoked", self.vehicle.message())], trust=[self.root, self.ctl, withdrawing],
                             authority=[self.authority])
        self.assertIn("'trust-2'", results[0]["list"])

    def test_the_newest_list_wins_and_a_manager_can_name_its_successor(self):
        successor, other = new_manager(), new_root()
        naming = ctl(self.manager, "tlm", 0, [entry("tlm", successor), entry("rca", self.root)], age=90)
        newest = ctl(successor, "tlm", 1, [entry("rca", other)], age=80)
        cases = [("untrusted", Holder(self.root).message()), ("valid", Holder(other).message())]
        self.check(cases, trust=[newest, self.ectl, naming, self.manager])

    def test_a_root_revokes_only_what_lies_beneath_it(self):
        other = new_root()
        theirs = authority_of(other)
        crl = lists.etsi_crl(self.root, [self.authority, theirs], by_digest=True)
        results = self.check([("revoked", self.vehicle.message()), ("valid", Holder(theirs).message())],
                             trust=[self.root, other], authority=[self.authority, theirs], revoked=[crl])
        self.assertEqual(results[0]["certificate"], self.authority.id().hex())
        self.assertIn("'revoked-0'", results[0]["list"])

    def test_an_overdue_list_refuses_all_that_depends_on_it_after_the_grace(self):
        other, listed = new_root(), authority_of(self.root)
        messages = [self.vehicle.message(), Holder(listed).message(), Holder(other).message()]
        crl = lists.etsi_crl(self.root, [listed], due=NOW - 10)
        for grace, verdict in ("0", "overdue"), ("9.9", "overdue"), ("10", "valid"), ("any", "valid"):
            self.check(list(zip([verdict, "revoked", "valid"], messages)), "--grace", grace,
                       trust=[self.root, other], authority=[self.authority, listed], revoked=[crl])
        self.check([("revoked", messages[1])], trust=[self.root], authority=[listed],
                   revoked=[lists.etsi_crl(self.root, [listed], due=NOW - 100)])  # due as it is issued
        late = ctl(self.manager, "tlm", 1, [entry("rca", self.root)], due=NOW - 1)
        results = self.check([("overdue", messages[0])], trust=[self.manager, late, self.ctl])
        self.assertIn("due for renewal at 2023-12-31T23:59:59Z", results[0]["list"])

    def test_a_folder_is_taken_as_it_is_shipped(self):
        stranger = authority_of(new_root())
        for name, contents in {
                "trustedcerts/root": self.root, "trustedcerts/aa.cert": self.authority, "other.cert": stranger,
                "README.txt": b"Read me.\r\n", "key.s": b"\3\x81" + bytes(30), ".hidden": b"\3\x81", "empty": b"",
                "own/0_0.cert": Holder(self.authority, implicit=True), "cam": self.vehicle.message(),
                "their.crl": lists.etsi_crl(new_root(), [])}.items():
            put("shipped/" + name, contents)
        self.check([("valid", self.vehicle.message()), ("untrusted", Holder(stranger).message())], trust=["shipped"])
        for name in "README.txt", "other.cert", "their.crl":
            self.assertIn(name, self.warnings)
        put("shipped/cut.crl", lists.etsi_crl(self.root, [self.authority])[:-20])
        self.check_stops("cut.crl': it is cut short", trust=["shipped"])

    def test_live_input_follows_each_reload_and_no_list_goes_back(self):
        put("live/manager", self.manager), put("live/ectl", self.ectl), put("live/ctl", self.ctl)
        unit = subprocess.Popen(["clhsm", "v2x", "verify", "--udp", "0", "--trust", "live", "--at", AT],
                                stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0)
        self.addCleanup(unit.kill)

        def line_of(pipe):
            self.assertTrue(select.select([pipe], [], [], 60)[0])
            return pipe.readline().decode().strip()

        def verdict_on(holder, **named):
            with socket.socket(type=socket.SOCK_DGRAM) as sender:
                sender.sendto(holder.message(("unsecuredData", os.urandom(8)), **named), ("127.0.0.1", port))
            return line_of(unit.stdout)

        def reload(name, contents):
            put("live/" + name, contents)
            unit.send_signal(signal.SIGHUP)
            while "reloaded" not in (line := line_of(unit.stderr)):
                pass
            return line

        port = int(line_of(unit.stderr).split()[-3])
        self.assertEqual(verdict_on(self.vehicle), "valid")
        self.assertIn("not reloaded", reload("crl", lists.etsi_crl(self.root, [self.authority])[:-1]))
        self.assertEqual(verdict_on(self.vehicle, by_digest=True), "valid")
        for crl in lists.etsi_crl(self.root, [self.authority]), lists.etsi_crl(self.root, [], age=200), b"":
            self.assertEqual(reload("crl", crl), "clhsm: reloaded")
            self.assertEqual(verdict_on(self.vehicle, by_digest=True), "invalid: revoked")
        reload("crl", lists.etsi_crl(self.root, [], age=50))
        self.assertEqual(verdict_on(self.vehicle, by_digest=True), "valid")
        for ectl in ctl(self.manager, "tlm", 0, [], age=50), self.ectl:
            self.assertEqual(reload("ectl", ectl), "clhsm: reloaded")
            self.assertEqual(verdict_on(self.vehicle, by_digest=True), "invalid: revoked")
        unit.terminate()
        self.assertEqual([line.split()[:2] for line in unit.communicate(timeout=60)[1].decode().splitlines()],
                         [["3", "valid"], ["2", "revoked:"], ["3", "revoked:"], ["8", "in"]])

    def test_frames_come_from_an_interface(self):
        try:
            sender = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
        except OSError:
            print("SKIPPED: capturing on the loopback interface needs CAP_NET_RAW")
            self.skipTest("no CAP_NET_RAW")
        with sender, subprocess.Popen(["clhsm", "v2x", "verify", "--interface", "lo", "--count", "1", "--at", AT,
                                       "--trust", put("authority", self.authority)],
                                      stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as unit:
            self.addCleanup(unit.kill)
            self.assertIn("listening", unit.stderr.readline())
            sender.sendto(b"\xff" * 6 + bytes(6) + b"\x89\x47\x12\0\5\1" + self.vehicle.message(), ("lo", 0))
            self.assertEqual(unit.communicate(timeout=60)[0], "valid\n")


class America(Trial):
    def setUp(self):
        self.root = new_root()
        self.in_series = {"cracaId": self.root.id()[-3:], "crlSeries": 2}
        self.middle = authority_of(self.root, **self.in_series)
        self.authority = authority_of(self.middle, **self.in_series)
        self.generator = Holder(self.root, appPermissions=[  # whose issuer is the CRACA, for series 1
            {"psid": 256, "ssp": ("opaque", bytes.fromhex("00010101010001"))}])
        self.chain = {"trust": [self.root], "authority": [self.middle, self.authority]}
        self.seeds = (os.urandom(16), os.urandom(16))

    def pseudonym(self, period=7, value=bytes(9), series=1, issuer=None, **more):
        name = ("linkageData", {"iCert": period, "linkage-value": value, **more})
        return Holder(issuer or self.authority, implicit=True, id=name, cracaId=self.root.id()[-3:], crlSeries=series,
                      appPermissions=[{"psid": 32}]).message(psid=32)

    def linked(self, kind="fullLinked", period=7, index=0, age=100, **contents):
        return lists.crl(self.generator, self.root, (kind, {"iRev": period, "index": index, **contents}), age=age)

    def test_a_chain_file_adds_authorities_and_never_a_root(self):
        stranger, electors = new_root(), new_electors()
        home = lists.elector_list(electors, electors, [stranger])
        cases = [("valid", self.pseudonym()), ("untrusted", Holder(stranger).message())]
        camp = lists.camp_chain_file(stranger, self.generator, self.authority, self.middle, self.root)
        for chain in (lists.chain_file(home, [self.authority, authority_of(stranger), stranger, self.middle]), camp,
                      self.generator.message(("unsecuredData", camp), psid=35)):
            self.check(cases, trust=[chain, self.root])
            self.assertEqual((self.warnings, self.shown(chain)["type"]), ("", "chain file"))
            self.check_stops("is not trusted", trust=[chain])

    def test_a_quorum_of_distinct_electors_makes_a_root_trusted(self):
        electors, others = new_electors(), new_electors(3)
        first = lists.elector_list(electors[:3], electors, [self.root], quorum=4)
        chain = lists.chain_file(first, [self.middle, self.authority])
        self.check([("valid", self.pseudonym())], trust=[*electors, chain])
        for voters in electors[:2], [electors[0]] * 3, [*electors[:2], *others]:
            self.check_stops("needs 3 trusted electors'",
                             trust=[*electors, lists.elector_list(voters, voters, [self.root])])

        def second(voters):
            return lists.elector_list(voters, electors, [], 1, removed=[self.root])

        self.check_stops("needs 4 trusted electors'", trust=[*electors, chain, second(electors[:3])])
        self.check([("revoked", self.pseudonym())], trust=[*electors, second(electors[1:]), self.root, chain])
        early = lists.elector_list(electors, electors, [self.root], effective=NOW + 1)
        self.check([("expired", Holder(self.root).message())], trust=[*electors, early])

    def test_seeds_revoke_each_index_of_each_later_period_in_both_orders(self):
        def vehicle(period, j, is_low_order=False, **named):
            return self.pseudonym(period, lists.linkage_value(self.seeds, max(period - 7, 0), j, is_low_order), **named)

        other = new_root()
        cases = [*(("revoked", vehicle(period, j, order)) for period, j in ((7, 0), (7, 20), (8, 19), (30, 1))
                   for order in (False, True)),
                 ("valid", vehicle(6, 0)), ("valid", vehicle(7, 21)), ("valid", vehicle(31, 0)),
                 ("valid", vehicle(7, 0, series=3)), ("valid", vehicle(7, 0, issuer=other)),
                 ("valid", self.pseudonym()), ("bad signature", altered(vehicle(7, 0))), ("overdue", vehicle(528, 0))]
        entries = lists.individual((bytes(16), bytes(16)), self.seeds, i_max=30)
        for kind in "fullLinked", "fullWithAlg":
            crl = self.linked(kind, individual=entries)
            self.check(cases, "--trust", put("other", other), revoked=[crl], **self.chain)
        self.assertEqual(self.shown(crl)["revoked"][1]["seed_2"], self.seeds[1].hex())

    def test_groups_and_single_seeds_revoke(self):
        def member(seeds, j):
            return self.pseudonym(9, **{"group-linkage-value": {"jValue": j.to_bytes(4, "big"),
                                                                "value": lists.linkage_value(seeds, 2, j)}})

        single, group_seed = os.urandom(16), os.urandom(16)
        crl = self.linked(individual=lists.individual(singles=[single]),
                          groups=[{"iMax": 9, "la1": 1, "seed1": self.seeds[0], "la2": 2, "seed2": self.seeds[1]}],
                          singleGroups=[{"iMax": 9, "la": 1, "seed": group_seed}])
        self.check([("revoked", member(self.seeds, 2**32 - 1)), ("revoked", member([group_seed], 5)),
                    ("valid", member([single], 5)),
                    ("revoked", self.pseudonym(8, lists.linkage_value([single], 1, 3)))],
                   revoked=[crl], **self.chain)

    def test_a_delta_adds_and_the_next_period_keeps_the_last_one_revoked(self):
        later = (os.urandom(16), os.urandom(16))
        cases = [("revoked", self.pseudonym(7, lists.linkage_value(seeds, 0, 1))) for seeds in (self.seeds, later)]
        full = self.linked(individual=lists.individual(self.seeds))
        delta = self.linked("deltaLinked", index=1, age=90, individual=lists.individual(later))
        self.check(cases, revoked=[delta, full], **self.chain)
        self.check(cases[:1], revoked=[full, self.linked(period=8, age=50, individual=[])], **self.chain)
        self.check_stops("the one before it is missing", revoked=[delta], **self.chain)

    def test_hashes_revoke_in_both_editions_and_within_composite_files(self):
        listed, good = (Holder(self.root, **self.in_series) for _ in range(2))
        unrelated = Holder(self.root)
        cases = [("revoked", self.pseudonym()), ("revoked", listed.message()), ("valid", good.message()),
                 ("valid", unrelated.message())]
        crls = [lists.crl(self.root, self.root, ("fullHash", lists.hashes_of([self.middle, listed, unrelated])), 2,
                          kind=kind) for kind in (Lists.Crl, Lists.Crl2016)]
        stranger, electors = new_root(), new_electors(1)
        foreign = lists.crl(stranger, stranger, ("fullHash", lists.hashes_of([good])), 2)
        home = lists.elector_list(electors, electors, [])
        for file in *crls, lists.camp_crls(crls[1:]), lists.composite_crl([foreign, crls[0]], home):
            self.check(cases, revoked=[file], **self.chain)
        delta = lists.crl(self.root, self.root, ("deltaHash", lists.hashes_of([good], 1)), 2, age=50)
        self.check([("revoked", good.message()), cases[1]], revoked=[delta, crls[0]], **self.chain)
        self.check_stops("voted out the root", revoked=[lists.camp_crls(crls[:1], [self.root])], **self.chain)

    def test_a_crl_needs_a_signer_with_the_right_to_its_series_and_authority(self):
        body = ("fullHash", lists.hashes_of([]))
        for reason, crl in (
                ("may not revoke in series 2", lists.crl(self.generator, self.root, body, 2)),
                ("may not revoke in series 1", lists.crl(self.generator, self.middle, body)),
                ("lacks PSID 256", lists.crl(self.authority, self.root, body)),
                ("signature is wrong", altered(lists.crl(self.root, self.root, body))),
                ("is not known", lists.crl(self.generator, self.root, body, by_digest=True)),
                ("is not trusted", lists.crl(new_root(), self.root, body)),
                ("due before", lists.crl(self.root, self.root, body, due=NOW - 100))):
            self.check_stops(reason, revoked=[crl], **self.chain)

    def test_authorities_are_learned_from_answers_of_both_forms(self):
        wanted = self.results([self.pseudonym()], trust=[self.root])[0]["wanted"]
        self.assertEqual(wanted, self.authority.id().hex())
        impostor = authority_of(self.root)
        impostor.certificate["signature"][1]["sSig"] = bytes(range(32))
        wsmp = lists.unsecured(lists.answer(self.authority, self.middle))
        self.check([
            ("untrusted", self.pseudonym()), ("untrusted", lists.answer(self.authority)),
            ("untrusted", lists.answer(impostor)), ("untrusted", Holder(impostor).message()),
            ("untrusted", lists.answer(new_root())), ("malformed", lists.answer(self.middle)[:-1]),
            ("certificates", b"\3\0\x80\x08" + (0x8000 | len(wsmp)).to_bytes(2, "big") + wsmp),
            ("valid", self.pseudonym())], trust=[self.root])
        european = authority_of(self.root)
        helper = Holder(self.root).message(requestedCertificate=lists.pki.in_form(european.certificate, "sent"))
        self.check([("untrusted", Holder(european).message()), ("valid", helper),
                    ("valid", Holder(european).message())], trust=[self.root])
        self.assertEqual(run("v2x", "show", given=helper.hex()).stdout.count(european.id().hex()), 1)
