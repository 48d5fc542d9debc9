"""The cores' databases, with subscribers as the cores' own tools write them."""
import json

from bson import Int64


class Open5gsDatabase:
    core = "open5gs"

    def __init__(self, lab):
        self.lab = lab
        self.collection = lab.mongo.open5gs.subscribers
        self.collection.create_index("imsi", unique=True)
        self.configuration = lab.folder / "udr-database.yaml"
        self.configuration.write_text(f"db_uri: {lab.uri}/open5gs\n")

    def add_plain(self, sim):
        # The web interface keeps the spaces that were typed.
        self.collection.insert_one({"imsi": sim.imsi, "security": {
            "k": sim.ki.hex(" ", 4).upper(), "op": sim.op and sim.op.hex(), "opc": None if sim.op else sim.opc.hex(),
            "amf": "8000", "sqn": Int64(64)}})

    def sqn_of(self, sim):
        return self.collection.find_one({"imsi": sim.imsi})["security"]["sqn"]

    def damage(self, sim):
        self.collection.update_one({"imsi": sim.imsi}, {"$set": {"security.k": "5a" * 24}})


class Free5gcDatabase:
    core = "free5gc"

    def __init__(self, lab):
        self.lab = lab
        self.collection = lab.mongo.free5gc["subscriptionData.authenticationData.authenticationSubscription"]
        self.collection.create_index("ueId")
        self.console = lab.mongo.free5gc["subscriptionData.authenticationData.webAuthenticationSubscription"]
        self.configuration = lab.folder / "udrcfg-database.yaml"
        self.configuration.write_text(json.dumps({"configuration": {"mongodb": {"name": "free5gc", "url": lab.uri}}}))

    def add_plain(self, sim):
        shared = {"ueId": f"imsi-{sim.imsi}", "authenticationMethod": "5G_AKA", "authenticationManagementField": "8000"}
        self.collection.insert_one({**shared, "encPermanentKey": sim.ki.hex(), "encOpcKey": sim.opc.hex(),
                                    "sequenceNumber": {"sqn": "000000000023", "sqnScheme": "GENERAL"}})
        self.console.insert_one({**shared, "permanentKey": {"permanentKeyValue": sim.ki.hex()},
                                 "milenage": {"op": {"opValue": (sim.op or b"").hex()}},
                                 "opc": {"opcValue": "" if sim.op else sim.opc.hex()}})

    def sqn_of(self, sim):
        return int(self.collection.find_one({"ueId": f"imsi-{sim.imsi}"})["sequenceNumber"]["sqn"], 16)

    def damage(self, sim):
        self.collection.update_one({"ueId": f"imsi-{sim.imsi}"}, {"$set": {"encPermanentKey": "5a" * 24}})


def convert(database, verb, label, *more):
    return ["subscriber", verb, "--storage-key", label, "--from", database.core, database.configuration, *more]
