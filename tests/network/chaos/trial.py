"""Three members and four clients, through seeded faults and operators' mistakes. It fails at any of these:

- an answer that is wrong, or "no such key" for one that had reached every member;
- a destroyed key, a session copy of one or a revoked client that works past the lease;
- a call that outlasts its timeout;
- an acknowledged change that is lost with no alarm;
- a group that the documented remedies do not bring back into step.

Following is asynchronous, so a promotion or a restore can put a change at risk: the new primary may never have had it.
Only such a change may be lost, and only while one is at risk may clients see it undone.

Usage: trial.py BUILD [--seeds N] [--first N] [--steps N] [--jobs N]. The seed fixes the choices, but not their timing.
"""
import argparse
import hmac
import itertools
import os
import random
import sys
import tempfile
import threading
import time
import traceback
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from links import Links
from processes import LEASE, Client, Member, Violation, clhsm

CKR_DEVICE_ERROR, CKR_KEY_HANDLE_INVALID, CKR_OBJECT_HANDLE_INVALID = 0x30, 0x60, 0x82
CKR_TOKEN_WRITE_PROTECTED, CKR_CLHSM_BUSY = 0xE2, 0x80434C01
OUTAGES = CKR_DEVICE_ERROR, CKR_CLHSM_BUSY
ALARMS = "changes-lost", "member-diverged"


@dataclass
class Change:
    """One that has been acknowledged."""
    time: float = field(default_factory=time.time)
    settled: float = float("inf")  # when every member was seen to have it
    is_at_risk: bool = False
    may_leave_no_trace: bool = False  # every store that had it may have been put back since


@dataclass
class Key:
    value: bytes
    creation: Change = None
    is_doomed: bool = False  # a call has tried to destroy it
    destruction: Change = None


class Trial:
    def __init__(self, seed, folder, module):
        self.random, self.seed, self.folder, self.module = random.Random(seed), seed, folder, module
        self.links = Links()
        self.members = [Member(folder, f"member{number}", self.links) for number in range(3)]
        self.primary = self.members[0]  # as the operator has it
        self.clients, self.keys, self.story, self.faults = [], {}, [], []
        self.revocation = None
        self.is_unsettled = False  # by a promotion or a restore, since the group was last in step
        self.may_be_split = False  # a promotion has reached no majority
        self.operating = threading.Lock()  # held until the risks of a step are known
        self.is_ending = False
        self.counts = Counter()

    def set_up(self):
        def run(*words):
            outcome = clhsm(self.primary.home, *words)
            assert outcome.returncode == 0, outcome.stdout
        run("init", "--label", "trial")
        names = "officer", "udm1", "udm2", "side"
        for name in names:
            run("client", "issue", name, "--out", self.folder / f"{name}.pem")
        self.primary.start()
        for member in self.members[1:]:
            member.home.mkdir()
            run("client", "issue", "--member", member.name, "--out", member.home / "member.pem")
            member.role = ["--primary", self.primary.address]
            member.start()
        self.clients = [Client(self.folder, name, self.members, self.links, self.module) for name in names]
        while self.clients[0].ask("start")[0] != 0:
            self.counts["slow starts"] += 1
            assert self.counts["slow starts"] < 20
        for _ in range(3):
            self.create_key()
        self.repair()
        for member in self.members:
            member.back_up()

    # What clients see.

    def judge(self, client, what, is_wrong):
        if is_wrong():
            with self.operating:
                if is_wrong():
                    raise Violation(f"{client.name}: {what}")

    def judge_answer(self, client, label, start):
        def has_outlived(change):
            return change is not None and not change.is_at_risk and start > change.time + LEASE
        self.judge(client, f"{label} works past the lease", lambda: has_outlived(self.keys[label].destruction))
        self.judge(client, "it works past the lease", lambda: client.name == "side" and has_outlived(self.revocation))

    def judge_absence(self, client, label, start):
        key = self.keys[label]
        self.judge(client, f"{label} is unknown", lambda: key.creation is not None and not key.is_doomed and
                   not key.creation.is_at_risk and start > key.creation.settled)

    def use_key(self, client, chooser, handles):
        """Returns False if the client must start again."""
        label = chooser.choice(list(self.keys))
        start = time.time()
        if not handles.get(label) or chooser.random() < 0.2:
            code, found = client.ask("find", label)
            if code == 0 and found is None:
                self.judge_absence(client, label, start)
            if found is None:
                return code in (0, *OUTAGES)
            handles.setdefault(label, set()).add(found)
        handle = chooser.choice(sorted(handles[label]))
        if chooser.random() < 0.1 and len(handles[label]) < 3 and (copy := client.ask("copy", handle)[1]):
            handles[label].add(copy)

        text, start = str(chooser.random()), time.time()
        code, answer = client.ask("sign", handle, text)
        self.counts["answers" if code == 0 else "outages" if code in OUTAGES else "refusals"] += 1
        if code == 0:
            if answer != hmac.new(self.keys[label].value, text.encode(), "sha256").hexdigest():
                raise Violation(f"{client.name}: a wrong answer under {label}")
            self.judge_answer(client, label, start)
        return code in (0, CKR_KEY_HANDLE_INVALID, *OUTAGES)

    def keep_using(self, client):
        chooser = random.Random(f"{self.seed} {client.name}")
        try:
            while not self.is_ending:
                handles = {}
                is_ready = client.ask("start")[0] == 0
                time.sleep(0 if is_ready else 0.5)
                while is_ready and not self.is_ending:
                    is_ready = self.use_key(client, chooser, handles) and chooser.random() > 0.002
                    time.sleep(0.02)
        except Exception as fault:
            self.faults.append(fault)

    # What the operator does.

    def changes(self):
        """Each with a test of whether a member, whose labels are given, has it."""
        for label, key in self.keys.items():
            if key.creation and not key.is_doomed:
                yield f"the making of {label}", key.creation, lambda _, labels, label=label: label in labels
            if key.destruction:
                yield f"the end of {label}", key.destruction, lambda _, labels, label=label: label not in labels
        if self.revocation:
            yield "the revocation", self.revocation, lambda member, _: member.has_revoked("side")

    def acknowledge(self, has_it):
        return Change(is_at_risk=self.may_be_split or not has_it)

    def change(self, *words):
        code, result = self.clients[0].ask(*words)
        if code not in (0, CKR_OBJECT_HANDLE_INVALID, CKR_TOKEN_WRITE_PROTECTED, *OUTAGES):
            raise Violation(f"{words[0]} gave {code:#x}")
        return code == 0, result

    def create_key(self):
        label = f"key-{len(self.keys):04}"
        key = self.keys[label] = Key(self.random.randbytes(32))
        if self.change("create", label, key.value.hex())[0]:
            key.creation = self.acknowledge(label in self.primary.labels())
            self.counts["keys made"] += 1
        return label, key.creation is not None

    def destroy_key(self):
        living = [label for label, key in self.keys.items() if key.creation and not key.is_doomed]
        label = self.random.choice(living) if len(living) > 1 else None
        if label and (handle := self.change("find", label)[1]):
            key = self.keys[label]
            key.is_doomed = True
            had_it = label in self.primary.labels()
            if self.change("destroy", handle)[0]:
                key.destruction = self.acknowledge(had_it and label not in self.primary.labels())
                self.counts["keys destroyed"] += 1
            return label, key.destruction is not None

    def revoke_client(self):
        if not self.revocation and self.primary.is_awake() and \
                clhsm(self.primary.home, "client", "revoke", "side").returncode == 0:
            self.revocation = self.acknowledge(True)
            return "side"

    def promote(self, member=None):
        member = member or self.random.choice(self.members)
        before = len(member.events())
        if member.is_awake() and self.random.random() < 0.5:
            clhsm(member.home, "member", "promote")
        elif not member.start(promotes=True):
            member.start()
        time.sleep(0.1)  # for the log
        promotions = [event for event in member.events()[before:] if event["event"] == "promoted"]
        if not promotions:
            return member.name, "refused"
        self.counts["promotions"] += 1
        self.primary, self.is_unsettled = member, True
        self.may_be_split |= promotions[-1]["level"] == "warning"
        labels = member.labels()
        for _, change, has_it in self.changes():
            change.is_at_risk |= not has_it(member, labels) or (self.may_be_split and change.settled > time.time())
        return member.name, promotions[-1]["level"]

    def restore(self):
        member = self.random.choice([self.primary, *self.members])
        backup, is_whole = self.random.choice(member.backups), self.random.random() < 0.4
        member.restore(backup, is_whole)
        labels = member.labels()
        for _, change, has_it in self.changes():
            # One that every member had is safe from a single restore, even the primary's.
            if (self.is_unsettled or change.settled > time.time()) and not has_it(member, labels):
                change.is_at_risk |= member is self.primary or is_whole or self.is_unsettled
                change.may_leave_no_trace = True
        self.may_be_split |= is_whole and self.is_unsettled  # the backup may be of an earlier primary
        self.is_unsettled = True
        self.counts["restores"] += 1
        member.start()
        return member.name, backup.name, is_whole

    def upset(self):
        member = self.random.choice(self.members)
        kind = self.random.choice(["kill", "restart", "pause", "lock", "isolate", "cut"])
        names = [one.name for one in self.members + self.clients if one is not member]
        if kind in ("isolate", "cut"):
            names = names[:2] + self.random.sample(names[2:], 2) if kind == "isolate" else self.random.sample(names, 2)
            resets = self.random.random() < 0.5
            self.links.cuts.update({frozenset((member.name, name)): resets for name in names})
            return kind, member.name, names
        if kind == "kill":
            member.kill()
        elif kind == "restart":
            member.start()
        elif member.is_awake():
            member.pause(True) if kind == "pause" else member.lock_store()
        return kind, member.name

    def mend(self, member=None):
        member = member or self.random.choice(self.members)
        self.links.cuts = {pair: resets for pair, resets in self.links.cuts.items() if member.name not in pair}
        member.release_store()
        member.pause(False)
        if not member.is_running():
            member.start()
        return member.name

    def back_up(self):
        if (member := self.random.choice(self.members)).is_awake():
            member.back_up()
            return member.name

    def outwait_lease(self):
        self.operating.release()
        time.sleep(LEASE + 1)
        self.operating.acquire()

    def repair(self):
        """Mends every fault, and does what docs/guides/groups.md says for each state until the group is in step."""
        for member in self.members:
            self.mend(member)
        remedies = []
        for _ in range(12):
            for _ in range(30):
                metrics = [member.metrics() for member in self.members]
                is_well = all(one.get("clhsm_in_step") and one.get("clhsm_serving") for one in metrics)
                if is_well and len({frozenset(member.labels()) for member in self.members}) == 1:
                    return self.note_in_step(metrics, remedies)
                time.sleep(0.1)

            def those(series):
                return [member for member, one in zip(self.members, metrics) if one.get(series)]
            if behind := those('clhsm_state{state="behind"}'):
                remedies.append(self.promote(behind[0]))
            elif diverged := those('clhsm_state{state="diverged"}'):
                diverged[0].kill()
                for file in [*diverged[0].home.glob("store.db*"), *diverged[0].home.glob("clients.json")]:
                    file.unlink()
                diverged[0].start()
                remedies.append((diverged[0].name, "emptied"))
            elif not those("clhsm_primary"):
                remedies.append(self.promote())
        raise Violation(f"the group does not come back into step after {remedies}")

    def note_in_step(self, metrics, remedies):
        if sum(one.get("clhsm_primary", 0) for one in metrics) > 1:
            raise Violation("two primaries call themselves healthy")
        labels = self.primary.labels()
        events = [event for member in self.members for event in member.events()]
        for name, change, has_it in list(self.changes()):
            if has_it(self.primary, labels):
                if change.is_at_risk:  # clients may have seen it undone until now
                    change.time, change.settled, change.is_at_risk = time.time(), time.time(), False
                change.settled, change.may_leave_no_trace = min(change.settled, time.time()), False
                continue
            has_alarm = any(event["event"] in ALARMS and event["time"] >= change.time - 1 for event in events)
            if not change.is_at_risk:
                raise Violation(f"{name} is lost")
            if not has_alarm and not change.may_leave_no_trace:
                raise Violation(f"{name} is lost, with no alarm")
            self.counts["lost, with an alarm" if has_alarm else "lost in a restore"] += 1
            self.forget(change)
        self.is_unsettled = self.may_be_split = False
        return remedies

    def forget(self, change):
        self.revocation = None if self.revocation is change else self.revocation
        for key in self.keys.values():
            key.creation, key.destruction = (None if one is change else one for one in (key.creation, key.destruction))

    def run(self, steps):
        weights = {self.create_key: 5, self.destroy_key: 5, self.upset: 7, self.mend: 5, self.promote: 3,
                   self.restore: 2, self.back_up: 1, self.revoke_client: 0.5, self.outwait_lease: 2, self.repair: 2}
        plan = self.random.choices(list(weights), list(weights.values()), k=steps)
        self.set_up()
        users = [threading.Thread(target=self.keep_using, args=(client,)) for client in self.clients[1:]]
        for user in users:
            user.start()
        try:
            for step in itertools.takewhile(lambda _: not self.faults, [*plan, self.repair, self.outwait_lease]):
                with self.operating:
                    self.story.append(f"{time.time() % 3600:.2f} {step.__name__}")
                    self.story[-1] += f" {step() or ''}"
                time.sleep(self.random.choice([0.01, 0.1, 0.5]))
        finally:
            self.is_ending = True
            for user in users:
                user.join()
        if self.faults:
            raise self.faults[0]
        if not any(self.create_key()[1] for _ in range(5)):
            raise Violation("a client does not find the primary")

    def end(self):
        self.links.is_closed = True
        for member in self.members:
            member.end()
        for client in self.clients:
            client.end()


def run_seed(seed, steps, module):
    with tempfile.TemporaryDirectory() as folder:
        trial = Trial(seed, Path(folder), module)
        report = ""
        try:
            trial.run(steps)
        except Exception as fault:
            events = sorted((event["time"], member.name, *list(event.values())[2:]) for member in trial.members
                            for event in member.events() if event["event"] not in ("attached", "detached", "grpc"))
            lines = trial.story + [f"{when % 3600:.2f}     {' '.join(map(str, rest))[:150]}" for when, *rest in events]
            why = str(fault) if isinstance(fault, Violation) else traceback.format_exc()
            report = "\n".join([*sorted(lines, key=lambda line: float(line.split()[0])), f"seed {seed} FAILED: {why}"])
        finally:
            trial.end()
        return report, trial.counts, max((client.longest for client in trial.clients), default=0)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("build", type=lambda text: Path(text).resolve())
    for name, default in ("seeds", 3), ("first", 1), ("steps", 24), ("jobs", 3):
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    os.environ.update(PATH=f"{options.build}/bin:{os.environ['PATH']}", CLHSM_SERVER="", CLHSM_DEVICE="native",
                      CLHSM_PIN="trial-pin", CLHSM_SO_PIN="trial-so-pin", CLHSM_BACKUP_PASSPHRASE="trial-passphrase")
    seeds = range(options.first, options.first + options.seeds)
    failures, totals, longest = 0, Counter(), 0
    with ProcessPoolExecutor(options.jobs) as pool:
        module = str(options.build / "lib/libclhsm.so")
        for report, counts, seconds in pool.map(run_seed, seeds, [options.steps] * len(seeds), [module] * len(seeds)):
            if report:
                print(report, flush=True)
            failures, totals, longest = failures + bool(report), totals + counts, max(longest, seconds)
    print(f"{len(seeds) - failures} of {len(seeds)} seeds passed; the longest call took {longest:.2f} s;", dict(totals))
    sys.exit(failures != 0 or totals["answers"] == 0)


if __name__ == "__main__":
    main()
