"""Regions, the rest of a chain's consistency, and the profiles of TS 103 097."""
import json

from road_pki import NOW, Holder, group
from road_trials import Trial, authority_of, put


def at(north, east):
    return {"latitude": round(north * 1e7), "longitude": round(east * 1e7)}


def circle(north, east, radius):
    return ("circularRegion", {"center": at(north, east), "radius": radius})


def rectangles(*all_sides):
    return ("rectangularRegion", [{"northWest": at(north, west), "southEast": at(south, east)}
                                  for north, west, south, east in all_sides])


def polygon(*vertices):
    return ("polygonalRegion", [at(*vertex) for vertex in vertices])


def countries(*numbers):
    return ("identifiedRegion", [("countryOnly", number) for number in numbers])


def states(*numbers):
    return ("identifiedRegion", [("countryAndRegions", {"countryOnly": 840, "regions": list(numbers)})])


def border(north, west, south, east, **properties):
    ring = [[west, north], [east, north], [east, south], [west, south], [west, north]]
    return {"type": "Feature", "properties": properties, "geometry": {"type": "Polygon", "coordinates": [ring]}}


class Regions(Trial):
    root = authority_of()

    def message(self, region, location=None, above=None):
        issuer = authority_of(self.root, **({"region": above} if above else {}))
        holder = Holder(issuer, appPermissions=[{"psid": 0x83}], **({"region": region} if region else {}))
        return holder.message(chain=[issuer], psid=0x83,
                              generationLocation=location and {**at(*location), "elevation": 0})

    def check_places(self, cases, *options):
        return self.check([(verdict, self.message(*rest)) for verdict, *rest in cases], *options, trust=[self.root])

    def test_a_location_lies_within_its_signers_region(self):
        # A hundredth of a degree along the equator is 1,113.19 m, and along a meridian there 1,105.74 m.
        hook = polygon((0, 0), (0, 3), (3, 3), (3, 2), (1, 2), (1, 1), (3, 1), (3, 0))
        wide = polygon((60, -30), (60, 30), (50, 0))  # whose northern side bulges to 63.4 degrees
        self.check_places([
            ("valid", circle(0, 0, 1114), (0, 0.01)), ("out of region", circle(0, 0, 1113), (0, 0.01)),
            ("valid", circle(0, 0, 1106), (0.01, 0)), ("out of region", circle(0, 0, 1105), (0.01, 0)),
            ("valid", rectangles((2, 0, 1, 1), (5, 179, 4, -179)), (4, -179.5)),
            ("out of region", rectangles((5, 179, 4, -179)), (4.5, 0)), ("out of region", rectangles((1, 0, 2, 1)),),
            ("valid", hook, (2, 0.5)), ("out of region", hook, (2, 1.5)),
            ("valid", hook, (0, 1)), ("valid", hook, (3, 3)),
            ("out of region", hook, (-0.5, -179)), ("valid", wide, (63.3, 0)), ("out of region", wide, (63.5, 0)),
            ("valid", polygon((80, 0), (80, 120), (80, -120)), (90, 0)),
            ("out of region", None, (1, 1), circle(0, 0, 9)), ("valid", None, (0, 0), circle(0, 0, 9)),
            ("undecided", circle(0, 0, 9), (90.0000001, 0)), ("undecided", countries(840), (40, -100))])

    def test_a_region_lies_within_its_issuers(self):
        halves, square = rectangles((1, -1, -1, 0), (1, 0, -1, 1)), polygon((1, -1), (1, 1), (-1, 1), (-1, -1))
        ring = rectangles((3, -3, 1, 3), (-1, -3, -3, 3), (3, -3, -3, -1), (3, 1, -3, 3))
        pairs = [
            (circle(0, 0.01, 100), circle(0, 0, 1214), circle(0, 0, 1213)),
            (circle(0, 0, 60000), halves, rectangles((1, -1, -1, 0), (1, 0.1, -1, 1))),
            (circle(0, 0, 60000), square, polygon((1, -1), (1, 1), (-1, 0))),
            (rectangles((0.1, -0.1, -0.1, 0.1)), circle(0, 0, 15700), circle(0, 0, 15680)),
            (rectangles((1, -1, -1, 1)), halves, ring),
            (polygon((2, -2), (2, 2), (-2, 0)), rectangles((3, -3, -3, 3)), ring),
            (polygon((1, -1), (1, 1), (-1, 1)), square, halves),  # a side along a parallel bulges past it
            (circle(0, 180, 5000), rectangles((1, 179, -1, -179)), rectangles((1, 179, -1, 180))),
            (states(26), countries(124, 840), states(27)), (countries(276, 250), countries(65535), countries(276))]
        self.check_places([case for inner, around, short in pairs
                           for case in (("valid", inner, None, around), ("out of region", inner, None, short))])
        self.check_places([("undecided", circle(42, -83, 99), None, countries(840)),
                           ("undecided", countries(840), None, square),
                           ("undecided", polygon((0, 0), (0.5, 0.5), (0.5, 0), (0, 0.5)), None, square)])

    def test_borders_decide_identified_regions(self):
        features = [border(49, -125, 25, -67, ISO_N3="840"), border(48, -90, 41, -82, country=840.0, region=26),
                    border(1, 0, 0, 1, ISO_N3="-99")]
        borders = put("borders", json.dumps({"type": "FeatureCollection", "features": features}).encode("utf-8-sig"))
        self.check_places([
            ("valid", countries(124, 840), (40, -100)), ("out of region", countries(840), (50, -100)),
            ("undecided", countries(124, 840), (50, -100)), ("valid", states(26), (42, -83)),
            ("out of region", states(26), (40, -83)), ("undecided", states(27), (46, -94)),
            ("valid", circle(42, -83, 99), (42, -83), countries(840)),
            ("out of region", circle(49, -100, 99), None, countries(840)),
            ("valid", states(26), None, rectangles((50, -91, 40, -80)))], "--borders", borders)
        self.check_stops("no feature has a country's number", borders=[b'{"features": []}'])
        self.check_stops("not GeoJSON", borders=[b"{"])

    def test_a_border_may_have_altitudes_and_must_be_in_degrees(self):
        def with_corner(corner):
            shape = {"type": "Polygon", "coordinates": [[[0, 0], corner, [0, 2], [0, 0]]]}
            return json.dumps({"properties": {"country": 840}, "geometry": shape}).encode()

        self.check_places([("valid", countries(840), (0.5, 0.5))], "--borders", put("high", with_corner([2, 0, 99])))
        for corner in [], [2], [2, "0"], [500000, 0], [[2, 0], [2, 0]]:
            self.check_stops("feature 1 is no Polygon or MultiPolygon in degrees", borders=[with_corner(corner)])

    def test_the_unit_gives_its_own_place(self):
        results = self.check_places([("valid", circle(50, 50, 9)), ("valid", None)])
        self.assertEqual([result.get("needs_location") for result in results], [True, None])
        place = "--position", "0,0", "--distance", "1114"
        self.check_places([
            ("valid", None, (0, 0.01)), ("out of region", None, (0, 0.0101)), ("valid", None),
            ("valid", circle(0, 0.02, 1113)), ("out of region", circle(0, 0.02, 1112)),
            ("valid", rectangles((1, 0.01, -1, 1))), ("out of region", rectangles((1, 0.0101, -1, 1))),
            ("undecided", countries(840))], *place)
        self.check_places([
            ("valid", countries(840)), ("valid", states(26), (0, 0.01)), ("out of region", states(27)),
            ("out of region", countries(124), (0, 0)), ("valid", circle(0, 0, 999), None, countries(840)),
            ("undecided", circle(0, 0, 2000), None, countries(840))], *place, "--country", "840/26")
        self.check_stops("--position", "--position", "91,0")


class Chains(Trial):
    def test_a_certificate_has_no_more_time_assurance_or_extensions_than_its_issuer(self):
        root = authority_of(assuranceLevel=b"\x60")
        results = self.check([
            ("valid", Holder(root, assuranceLevel=b"\x63").message()),
            ("not permitted", Holder(root, assuranceLevel=b"\x80").message()),
            ("not permitted", Holder(root, hours=3).message()),
            ("not permitted", Holder(root, start=NOW - 3601).message())], trust=[root])
        self.assertEqual(results[0]["assurance_level"], 3)

        for grant, number, verdict in ((b"\1\x80\0", 1, "valid"), (b"\7\x81", 7, "valid"),
                                       (b"\7\x81", 1, "not permitted"), (b"\7\x80\0", 7, "not permitted")):
            issuer = authority_of(extension=b"\2\4\x20" + bytes([2 + len(grant)]) + b"\1\1" + grant)
            holder = Holder(issuer, extension=b"\2\4\x40\6\1\1" + bytes([number]) + b"\2\1\x2a")
            self.check([(verdict, holder.message())], trust=[issuer])

    def test_european_messages_have_the_form_of_their_profile(self):
        root = authority_of()
        services = {"appPermissions": [{"psid": psid} for psid in (36, 37, 137, 32)]}
        sender, here = Holder(root, **services), {"generationLocation": {**at(1, 1), "elevation": 0}}
        later = {"expiryTime": (NOW + 1) * 10**6}
        good = [sender.message(inlineP2pcdRequest=[b"abc"]), sender.message(psid=37, **here),
                sender.message(psid=137, by_digest=True, **here, **later),
                sender.message(psid=32, chain=[root], p2pcdLearningRequest=b"abc")]
        bad = [sender.message(**here), sender.message(**later), sender.message(chain=[root]), sender.message(psid=37),
               sender.message(("unsecuredData", b"x"), psid=37, by_digest=True, **here),
               sender.message(psid=37, **here, **later), sender.message(psid=137, p2pcdLearningRequest=b"abc"),
               *(Holder(root, **services, **field).message() for field in (
                   {"id": ("binaryId", b"x")}, {"canRequestRollover": 0}, {"certIssuePermissions": [group()]}))]
        self.check([*(("valid", one) for one in good), *(("not permitted", one) for one in bad)], trust=[root])
        self.check([("valid", one) for one in bad], *(f"--profile={psid}:form=any" for psid in (36, 37, 137)),
                   trust=[root])
