// Areas in the plane of longitude and latitude, through GEOS.
#pragma once

#include "clients/rsu/format/regions.h"

#include <memory>
#include <optional>

namespace clhsm::rsu {

// It never changes, and any number of threads may use it. They take turns.
class Shape {
public:
    // Nothing for an identified region, for a polygon that crosses itself, and for an outline that goes round a pole.
    static std::optional<Shape> of(const Region& region);
    // From a Polygon or a MultiPolygon. Nothing for any other text.
    static std::optional<Shape> from_geojson(const std::string& geometry);
    // Nothing if there are none.
    static std::optional<Shape> union_of(std::span<const Shape> parts);

    bool covers(Position point) const;
    // To about a metre, since outlines are drawn in short straight steps.
    bool covers(const Shape& other) const;
    bool meets(const Shape& other) const;

private:
    struct Geometry;

    explicit Shape(std::shared_ptr<const Geometry> geometry) : geometry_(std::move(geometry)) {}

    std::shared_ptr<const Geometry> geometry_;
};

} // namespace clhsm::rsu
