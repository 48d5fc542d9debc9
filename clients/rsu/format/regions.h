// Where a certificate is valid, as IEEE 1609.2 encodes it.
#pragma once

#include "clients/rsu/format/coer.h"

namespace clhsm::rsu {

// In tenths of a microdegree, on WGS 84.
struct Position {
    // The standard's "unavailable" is just out of range.
    bool is_known() const {
        return latitude >= -900000000 && latitude <= 900000000 && longitude > -1800000000 && longitude <= 1800000000;
    }
    double north() const { return latitude / 1e7; }
    double east() const { return longitude / 1e7; }
    bool operator==(const Position&) const = default;

    std::int32_t latitude = 0;
    std::int32_t longitude = 0;
};

// A country by its UN M49 number, or a part of one.
struct RegionCode {
    static constexpr int whole = -1;

    bool covers(const RegionCode& other) const {
        return country == other.country &&
               (region == whole || (region == other.region && (subregion == whole || subregion == other.subregion)));
    }
    bool operator==(const RegionCode&) const = default;

    int country = 0;
    int region = whole;
    int subregion = whole;
};

struct Region {
    enum class Kind { circle, rectangles, polygon, identified };

    // From what take_region gave.
    explicit Region(ByteView encoded);
    Region(Position centre, double metres) : points{centre}, radius(metres) {}

    bool is_valid() const;
    bool operator==(const Region&) const = default;

    Kind kind = Kind::circle;
    std::vector<Position> points; // the centre, each rectangle's north-west and south-east corners, or the vertices
    double radius = 0;            // in metres
    std::vector<RegionCode> codes;
};

Position read_position(Reader& reader);
// Checks a GeographicRegion, and returns its encoding.
ByteView take_region(Reader& reader);

} // namespace clhsm::rsu
