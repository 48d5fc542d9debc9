"""What the tests of lists, regions and credentials share."""
import json
import subprocess
import unittest
from pathlib import Path

from road_pki import AT, Holder, group

FOR_LISTS = [{"psid": 622, "ssp": ("bitmapSsp", b"\1")}, {"psid": 624, "ssp": ("bitmapSsp", b"\1\x38")},
             {"psid": 256, "ssp": ("opaque", bytes.fromhex("000100010200010002"))}]  # as the CRACA, series 1 and 2


def authority_of(issuer=None, *groups, **named):
    return Holder(issuer, certIssuePermissions=list(groups) or [group(chainLengthRange=-1)], **named)


def new_root(**named):
    return authority_of(appPermissions=FOR_LISTS, **named)


def put(name, contents):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(contents if isinstance(contents, bytes) else contents.encoded())
    return name


def run(*arguments, given=""):
    return subprocess.run(["clhsm", *arguments], input=given, text=True, capture_output=True)


def options_for(**files):
    return [word for role, all_given in files.items() for number, one in enumerate(all_given)
            for word in (f"--{role}", one if isinstance(one, str) else put(f"{role}-{number}", one))]


class Trial(unittest.TestCase):
    def results(self, messages, *options, **files):
        done = run("v2x", "verify", "--json", "--at", AT, *options, *options_for(**files),
                   given="\n".join(message.hex() for message in messages))
        self.assertIn(done.returncode, (0, 1), done.stderr)
        self.warnings = done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]

    def check(self, cases, *options, **files):
        results = self.results([message for _, message in cases], *options, **files)
        self.assertEqual([result["verdict"] for result in results], [verdict for verdict, _ in cases], results)
        return results

    def check_stops(self, reason, *options, **files):
        done = run("v2x", "verify", *options, *options_for(**files))
        self.assertEqual(done.returncode, 2, done.stderr)
        self.assertIn(reason, done.stderr)

    def shown(self, contents):
        done = run("v2x", "show", "--json", put("shown", contents))
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stdout)
