#include "clients/rsu/geography/shape.h"

#include "support/handles.h"

#include <GeographicLib/Geodesic.hpp>
#include <GeographicLib/GeodesicLine.hpp>

#define GEOS_USE_ONLY_R_API
#include <geos_c.h>

#include <mutex>

namespace clhsm::rsu {
namespace {

using GeographicLib::Geodesic;

constexpr double tolerance_degrees = 1e-5;
// A geodesic leaves a straight step of this length by under 0.3 m, up to 70 degrees of latitude.
constexpr double step_metres = 2000;
constexpr std::size_t most_steps = 100000;
constexpr int circle_steps = 1440;

// GEOS fills caches in what it only reads.
struct Library {
    std::recursive_mutex mutex;
    GEOSContextHandle_t context = GEOS_init_r();
};

Library& library() {
    static Immortal<Library> only;
    return *only;
}

GEOSContextHandle_t geos() { return library().context; }

struct Turn {
    std::lock_guard<std::recursive_mutex> lock{library().mutex};
};

void destroy(GEOSGeometry* geometry) {
    const Turn turn;
    GEOSGeom_destroy_r(geos(), geometry);
}
void destroy_prepared(const GEOSPreparedGeometry* prepared) {
    const Turn turn;
    GEOSPreparedGeom_destroy_r(geos(), prepared);
}
using Owned = Handle<GEOSGeometry, destroy>;

// Longitudes and latitudes in turn. The longitudes run on past 180 degrees.
using Outline = std::vector<double>;

void extend(Outline& outline, double east, double north) {
    const double last = outline.empty() ? east : outline[outline.size() - 2];
    outline.insert(outline.end(), {east + 360 * std::round((last - east) / 360), north});
}

Outline outline_of_circle(Position centre, double radius) {
    Outline outline;
    for (int step = 0; step <= circle_steps; step++) {
        double north = 0;
        double east = 0;
        const double azimuth = 360.0 * (step % circle_steps) / circle_steps;
        Geodesic::WGS84().Direct(centre.north(), centre.east(), azimuth, std::max(radius, 0.01), north, east);
        extend(outline, east, north);
    }
    return outline;
}

Outline outline_of_polygon(std::span<const Position> vertices) {
    Outline outline;
    for (std::size_t i = 0; i < vertices.size(); i++) {
        const Position from = vertices[i];
        const Position to = vertices[(i + 1) % vertices.size()];
        const auto side = Geodesic::WGS84().InverseLine(from.north(), from.east(), to.north(), to.east());
        const auto steps = static_cast<int>(std::ceil(side.Distance() / step_metres));
        if (outline.size() > 2 * most_steps) return {};
        extend(outline, from.east(), from.north());
        for (int step = 1; step < steps; step++) {
            double north = 0;
            double east = 0;
            side.Position(side.Distance() * step / steps, north, east);
            extend(outline, east, north);
        }
    }
    extend(outline, vertices.front().east(), vertices.front().north());
    return outline;
}

Outline outline_of_rectangle(Position north_west, Position south_east) {
    const double west = north_west.east();
    const double east = south_east.east() + (south_east.longitude < north_west.longitude ? 360 : 0);
    const double north = north_west.north();
    const double south = south_east.north();
    return {west, north, east, north, east, south, west, south, west, north};
}

// Adds what lies within it, cut at the antimeridian. False if it encloses no simple area.
bool add_parts(Outline outline, std::vector<Owned>& parts) {
    if (outline.empty() || outline.front() != outline[outline.size() - 2]) return false;
    const Owned world(GEOSGeom_createRectangle_r(geos(), -180, -90, 180, 90));
    for (const double shift : {0, -360, 720}) { // to each side in turn
        for (std::size_t i = 0; i < outline.size(); i += 2) outline[i] += shift;
        GEOSCoordSequence* points =
            GEOSCoordSeq_copyFromBuffer_r(geos(), outline.data(), static_cast<unsigned>(outline.size() / 2), 0, 0);
        GEOSGeometry* ring = points != nullptr ? GEOSGeom_createLinearRing_r(geos(), points) : nullptr;
        const Owned polygon(ring != nullptr ? GEOSGeom_createPolygon_r(geos(), ring, nullptr, 0) : nullptr);
        if (!world || !polygon || (shift == 0 && GEOSisValid_r(geos(), polygon.get()) != 1)) return false;
        Owned part(GEOSIntersection_r(geos(), polygon.get(), world.get()));
        if (!part) return false;
        if (GEOSGeom_getDimensions_r(geos(), part.get()) == 2 && GEOSisEmpty_r(geos(), part.get()) == 0)
            parts.push_back(std::move(part));
    }
    return true;
}

Owned joined(std::vector<Owned> parts) {
    if (parts.size() <= 1) return parts.empty() ? nullptr : std::move(parts.front());
    std::vector<GEOSGeometry*> given(parts.size());
    std::ranges::transform(parts, given.begin(), [](Owned& part) { return part.release(); });
    const Owned all(GEOSGeom_createCollection_r(geos(), GEOS_GEOMETRYCOLLECTION, given.data(),
                                                static_cast<unsigned>(given.size())));
    return Owned(all ? GEOSUnaryUnion_r(geos(), all.get()) : nullptr);
}

bool answer_of(char outcome) {
    if (outcome != 0 && outcome != 1) throw std::runtime_error("GEOS has failed");
    return outcome == 1;
}

} // namespace

struct Shape::Geometry {
    static std::optional<Shape> from(Owned plain) {
        if (!plain) return std::nullopt;
        auto made = std::make_shared<Geometry>();
        made->prepared.reset(GEOSPrepare_r(geos(), plain.get()));
        made->plain = std::move(plain);
        return made->prepared ? std::optional(Shape(made)) : std::nullopt;
    }

    Owned plain;
    Handle<const GEOSPreparedGeometry, destroy_prepared> prepared;
};

std::optional<Shape> Shape::of(const Region& region) {
    const std::vector<Position>& points = region.points;
    std::vector<Outline> outlines;
    if (region.kind == Region::Kind::circle) outlines.push_back(outline_of_circle(points.front(), region.radius));
    if (region.kind == Region::Kind::polygon) outlines.push_back(outline_of_polygon(points));
    for (std::size_t i = 0; region.kind == Region::Kind::rectangles && i < points.size(); i += 2)
        outlines.push_back(outline_of_rectangle(points[i], points[i + 1]));
    const Turn turn;
    std::vector<Owned> parts;
    for (Outline& outline : outlines) {
        if (!add_parts(std::move(outline), parts)) return std::nullopt;
    }
    return Geometry::from(joined(std::move(parts)));
}

std::optional<Shape> Shape::from_geojson(const std::string& geometry) {
    Owned read;
    {
        // A country takes a while, in which messages must not wait for their turn.
        const Handle<GEOSContextHandle_HS, GEOS_finish_r> own(GEOS_init_r());
        GEOSGeoJSONReader* reader = GEOSGeoJSONReader_create_r(own.get());
        read.reset(GEOSGeoJSONReader_readGeometry_r(own.get(), reader, geometry.c_str()));
        GEOSGeoJSONReader_destroy_r(own.get(), reader);
        const int type = read ? GEOSGeomTypeId_r(own.get(), read.get()) : -1;
        if (type != GEOS_POLYGON && type != GEOS_MULTIPOLYGON) return std::nullopt;
        // Published borders touch themselves here and there.
        if (GEOSisValid_r(own.get(), read.get()) != 1) read.reset(GEOSBuffer_r(own.get(), read.get(), 0, 1));
    }
    const Turn turn;
    return Geometry::from(std::move(read));
}

std::optional<Shape> Shape::union_of(std::span<const Shape> parts) {
    if (parts.size() == 1) return parts.front();
    const Turn turn;
    std::vector<Owned> copies;
    for (const Shape& part : parts) {
        if (!copies.emplace_back(GEOSGeom_clone_r(geos(), part.geometry_->plain.get()))) throw std::bad_alloc();
    }
    return Geometry::from(joined(std::move(copies)));
}

bool Shape::covers(Position point) const {
    const Turn turn;
    const Owned place(GEOSGeom_createPointFromXY_r(geos(), point.east(), point.north()));
    return place && answer_of(GEOSPreparedCovers_r(geos(), geometry_->prepared.get(), place.get()));
}

bool Shape::covers(const Shape& other) const {
    const Turn turn;
    if (answer_of(GEOSPreparedCovers_r(geos(), geometry_->prepared.get(), other.geometry_->plain.get()))) return true;
    const Owned shrunk(GEOSBuffer_r(geos(), other.geometry_->plain.get(), -tolerance_degrees, 1));
    return shrunk && answer_of(GEOSPreparedCovers_r(geos(), geometry_->prepared.get(), shrunk.get()));
}

bool Shape::meets(const Shape& other) const {
    const Turn turn;
    return answer_of(GEOSPreparedIntersects_r(geos(), geometry_->prepared.get(), other.geometry_->plain.get()));
}

} // namespace clhsm::rsu
