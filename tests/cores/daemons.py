"""The cores' NRF, UDR, UDM and AUSF, and Open5GS's HSS, set up as the guides say."""
import json
import re
import subprocess
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

from databases import Free5gcDatabase, Open5gsDatabase
from lab import free_port
from sim import NETWORK

FROM_AUSF = {"servingNetworkName": NETWORK, "ausfInstanceId": str(uuid.uuid4())}


def find(folders, name):
    found = [path for folder in folders for path in sorted(folder.rglob(name)) if path.is_file()]
    return found[0] if found else None


class Core:
    """With no `variables`, which lead to the token, it runs without clhsm."""

    def __init__(self, lab, folders, variables):
        self.lab, self.folders, self.variables = lab, folders, variables
        self.refusals = 0
        self.ports = {name: free_port() for name in ("nrf", "udr", "udm", "ausf")}
        self.prefix = self.name if variables else f"plain-{self.name}"
        for name in self.ports:
            self.start(name)

    def address(self, name):
        return f"http://127.0.0.1:{self.ports[name]}"

    def launch(self, name, program, settings, **variables):
        path = self.lab.folder / f"{self.prefix}-{name}.yaml"
        path.write_text(json.dumps(settings))
        self.lab.start(f"{self.prefix}-{name}", [program, "-c", path], self.ports[name], **variables)


class Open5gs(Core):
    name, sign, Database, when_away = "Open5GS", "open5gs-udmd", Open5gsDatabase, 504
    PRELOADED = {"udm": "libclhsm-open5gs.so", "udr": "libclhsm-open5gs-udr.so", "hss": "libclhsm-open5gs-hss.so"}

    def start(self, name, own=None):
        own = own or {"sbi": {"server": [{"address": "127.0.0.1", "port": self.ports[name]}]}}
        if name == "nrf":
            own["serving"] = [{"plmn_id": {"mcc": "001", "mnc": "01"}}]
        elif "sbi" in own:
            own["sbi"]["client"] = {"nrf": [{"uri": self.address("nrf")}]}
        variables = {}
        if self.variables and name in self.PRELOADED:
            variables = {**self.variables, "LD_PRELOAD": str(self.lab.build / "lib" / self.PRELOADED[name])}
        self.launch(name, find(self.folders, f"open5gs-{name}d"),
                    {"db_uri": f"{self.lab.uri}/open5gs", "global": {"max": {"ue": 1024}}, name: own}, **variables)

    def start_hss(self):
        self.ports["hss"] = free_port()
        folder = self.lab.folder
        subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=hss.localdomain",
                        "-keyout", "hss.key", "-out", "hss.crt"], cwd=folder, check=True, capture_output=True)
        extensions = ("rfc5777", "mip6i", "nasreq", "nas_mipv6", "dcca", "dcca_3gpp")
        (folder / "hss.conf").write_text(
            f'Identity = "hss.localdomain"; Realm = "localdomain"; ListenOn = "127.0.0.1"; Port = {self.ports["hss"]};'
            f'SecPort = 0; No_SCTP; No_IPv6; TLS_Cred = "{folder}/hss.crt", "{folder}/hss.key";'
            f'TLS_CA = "{folder}/hss.crt";'
            + "".join(f'LoadExtension = "{find(self.folders, f"dict_{name}.fdx")}";' for name in extensions)
            + f'ConnectPeer = "mme.localdomain" {{ ConnectTo = "127.0.0.1"; Port = {free_port()}; No_TLS; }};\n')
        self.start("hss", {"freeDiameter": str(folder / "hss.conf")})


class Free5gc(Core):
    name, sign, Database, when_away = "free5GC", "udm", Free5gcDatabase, 500

    def start(self, name):
        sbi = {"scheme": "http", "registerIPv4": "127.0.0.1", "bindingIPv4": "127.0.0.1", "port": self.ports[name]}
        plmn = {"mcc": "001", "mnc": "01"}
        version, own = {
            "nrf": ("1.0.2", {"MongoDBName": f"{self.prefix}-nrf", "MongoDBUrl": self.lab.uri, "DefaultPlmnId": plmn,
                              "serviceNameList": ["nnrf-nfm", "nnrf-disc"]}),
            "udr": ("1.1.0", {"dbConnectorType": "mongodb", "mongodb": {"name": "free5gc", "url": self.lab.uri}}),
            "udm": ("1.0.3", {"serviceNameList": ["nudm-ueau"]}),
            "ausf": ("1.0.3", {"serviceNameList": ["nausf-auth"], "plmnSupportList": [plmn]})}[name]
        program = (None if self.variables else find(self.folders, f"unmodified-{name}")) or find(self.folders, name)
        self.launch(name, program, {"info": {"version": version}, "logger": {"enable": True, "level": "info"},
                                    "configuration": {"sbi": sbi, "nrfUri": self.address("nrf"), **own}},
                    **(self.variables or {}))


def call(method, address, body):
    """As an AMF does, over HTTP/2. Returns the status and the JSON."""
    said = subprocess.run(["curl", "--silent", "--noproxy", "*", "--http2-prior-knowledge", "--max-time", "60", "-X",
                           method, "-A", "AMF", "-H", "content-type: application/json", "-d", json.dumps(body), "-w",
                           "\n%{http_code}", address], capture_output=True, text=True).stdout
    text, status = said.rsplit("\n", 1)
    return int(status), json.loads(text or "{}")


def rate_of(core, function, sims, count):
    """Challenges a second from the AUSF, or vectors from the UDM alone. Each SIM has a connection, and asks in turn."""
    def ask_for(sim):
        supi = f"imsi-{sim.imsi}"
        path, own = {"ausf": ("nausf-auth/v1/ue-authentications", {"supiOrSuci": supi}),
                     "udm": (f"nudm-ueau/v1/{supi}/security-information/generate-auth-data", FROM_AUSF)}[function]
        body = core.lab.folder / f"{supi}.json"
        body.write_text(json.dumps({"servingNetworkName": NETWORK, **own}))
        answered = refused = 0
        # free5GC closes a connection that has been idle for a millisecond, and h2load then stops.
        for _ in range(count):
            said = subprocess.run(
                ["h2load", "-n", str(count - answered), "-d", body, "-H", "content-type: application/json", "-H",
                 f"user-agent: {'AMF' if function == 'ausf' else 'AUSF'}", f"{core.address(function)}/{path}"],
                capture_output=True, text=True).stdout
            counts = re.search(r"status codes: (\d+) 2xx, (\d+) 3xx, (\d+) 4xx, (\d+) 5xx", said)
            answered += int(counts[1])
            refused += sum(map(int, counts.groups()[1:]))
            if answered == count:
                return refused
        raise AssertionError(f"the {function} does not answer")

    start = time.monotonic()
    with ThreadPoolExecutor(len(sims)) as pool:
        core.refusals += sum(pool.map(ask_for, sims))
    return count * len(sims) / (time.monotonic() - start)
