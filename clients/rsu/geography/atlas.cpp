#include "clients/rsu/geography/atlas.h"

#include <GeographicLib/Geodesic.hpp>

namespace clhsm::rsu {
namespace {

using GeographicLib::Geodesic;
using Kind = Region::Kind;

constexpr Answer answer_of(bool is_so) { return is_so ? Answer::yes : Answer::no; }

double metres_between(Position from, Position to) {
    double metres = 0;
    Geodesic::WGS84().Inverse(from.north(), from.east(), to.north(), to.east(), metres);
    return metres;
}

// Europe's PKI has a number of its own for the 27 members of the Union.
std::vector<RegionCode> codes_of(const Region& region) {
    constexpr int european_union = 65535;
    constexpr std::array members{40,  56,  100, 191, 196, 203, 208, 233, 246, 250, 276, 300, 348, 372,
                                 380, 428, 440, 442, 470, 528, 616, 620, 642, 703, 705, 724, 752};
    std::vector<RegionCode> codes = region.codes;
    if (std::erase(codes, RegionCode{european_union}) != 0) {
        for (const int country : members) codes.push_back({country});
    }
    return codes;
}

bool any_covers(std::span<const RegionCode> codes, const RegionCode& inner) {
    return std::ranges::any_of(codes, [&](const RegionCode& code) { return code.covers(inner); });
}

bool is_in_rectangles(std::span<const Position> corners, Position point) {
    for (std::size_t i = 0; i < corners.size(); i += 2) {
        const bool is_past_west = point.longitude >= corners[i].longitude;
        const bool is_before_east = point.longitude <= corners[i + 1].longitude;
        const bool wraps = corners[i + 1].longitude < corners[i].longitude;
        if (point.latitude <= corners[i].latitude && point.latitude >= corners[i + 1].latitude &&
            (wraps ? is_past_west || is_before_east : is_past_west && is_before_east))
            return true;
    }
    return false;
}

// Seen from within, the vertices go once round the compass. They do so from the far side of the Earth too.
Answer is_in_polygon(std::span<const Position> vertices, Position point) {
    constexpr double quarter_of_earth = 1e7;
    double turned = 0;
    double before = 0;
    std::size_t far = 0;
    for (std::size_t i = 0; i <= vertices.size(); i++) {
        const Position vertex = vertices[i % vertices.size()];
        double metres = 0;
        double azimuth = 0;
        double unused = 0;
        Geodesic::WGS84().Inverse(point.north(), point.east(), vertex.north(), vertex.east(), metres, azimuth, unused);
        const double turn = i == 0 ? 0 : GeographicLib::Math::AngDiff(before, azimuth);
        far += metres > quarter_of_earth ? 1 : 0;
        if (metres == 0 || (far == 0 && std::abs(turn) > 180 - 1e-9)) return Answer::yes; // on its edge
        turned += turn;
        before = azimuth;
    }
    if (std::abs(turned) < 180 || far > vertices.size()) return Answer::no;
    return far == 0 ? Answer::yes : Answer::unknown;
}

} // namespace

Atlas Atlas::with_borders(std::shared_ptr<const std::vector<Border>> borders) const {
    Atlas next = *this;
    next.borders_ = std::move(borders);
    return next;
}

Atlas Atlas::with_place(const std::optional<Place>& place) const {
    Atlas next = *this;
    next.place_ = place;
    next.disc_ = place ? Shape::of(Region(place->position, place->reach)) : std::nullopt;
    return next;
}

bool Atlas::is_within_reach(Position point) const {
    return place_ && metres_between(place_->position, point) <= place_->reach;
}

Atlas::Parts Atlas::parts_of(const Region& region) const {
    Parts parts;
    if (region.kind != Kind::identified) {
        if (std::optional<Shape> shape = Shape::of(region)) parts.shapes.push_back(std::move(*shape));
        parts.are_all = !parts.shapes.empty();
        return parts;
    }
    const std::vector<RegionCode> codes = codes_of(region);
    for (const Border& border : *borders_) {
        if (any_covers(codes, border.code)) parts.shapes.push_back(border.shape);
    }
    parts.are_all = std::ranges::all_of(codes, [&](const RegionCode& code) {
        return std::ranges::find(*borders_, code, &Border::code) != borders_->end();
    });
    return parts;
}

Answer Atlas::by_own_code(const Region& region) const {
    if (!place_ || !place_->code || region.kind != Kind::identified) return Answer::unknown;
    const RegionCode own = *place_->code;
    const std::vector<RegionCode> codes = codes_of(region);
    if (any_covers(codes, own)) return Answer::yes;
    const bool names_a_part = std::ranges::any_of(codes, [&](const RegionCode& code) { return own.covers(code); });
    return names_a_part ? Answer::unknown : Answer::no;
}

Answer Atlas::contains(const Region& region, Position point) const {
    if (region.kind == Kind::circle) return answer_of(metres_between(region.points.front(), point) <= region.radius);
    if (region.kind == Kind::rectangles) return answer_of(is_in_rectangles(region.points, point));
    if (region.kind == Kind::polygon) return is_in_polygon(region.points, point);

    const Answer by_code = by_own_code(region);
    if (by_code != Answer::unknown && is_within_reach(point)) return by_code;
    const Parts parts = parts_of(region);
    if (std::ranges::any_of(parts.shapes, [&](const Shape& part) { return part.covers(point); })) return Answer::yes;
    return parts.are_all ? Answer::no : Answer::unknown;
}

Answer Atlas::contains(const Region& outer, const Region& inner) const {
    if (outer == inner) return Answer::yes;
    if (outer.kind == Kind::circle && inner.kind == Kind::circle)
        return answer_of(metres_between(outer.points.front(), inner.points.front()) + inner.radius <= outer.radius);
    if (outer.kind == Kind::identified && inner.kind == Kind::identified) {
        const std::vector<RegionCode> codes = codes_of(outer);
        return answer_of(
            std::ranges::all_of(codes_of(inner), [&](const RegionCode& code) { return any_covers(codes, code); }));
    }

    const Parts inside = parts_of(inner);
    if (!inside.are_all) return Answer::unknown;
    Parts around = parts_of(outer);
    if (disc_ && by_own_code(outer) == Answer::yes) around.shapes.push_back(*disc_);
    for (const Shape& part : inside.shapes) {
        if (std::ranges::any_of(around.shapes, [&](const Shape& one) { return one.covers(part); })) continue;
        std::vector<Shape> touched;
        std::ranges::copy_if(around.shapes, std::back_inserter(touched), [&](auto& one) { return one.meets(part); });
        const std::optional<Shape> together = Shape::union_of(touched);
        if (!together || !together->covers(part)) return around.are_all ? Answer::no : Answer::unknown;
    }
    return Answer::yes;
}

Answer Atlas::reaches(const Region& region) const {
    if (!place_) return Answer::unknown;
    if (region.kind == Kind::circle)
        return answer_of(metres_between(place_->position, region.points.front()) <= region.radius + place_->reach);
    if (const Answer by_code = by_own_code(region); by_code != Answer::unknown) return by_code;
    const Answer at_position = contains(region, place_->position);
    if (at_position == Answer::yes || place_->reach == 0) return at_position;
    if (!disc_) return Answer::unknown;
    const Parts parts = parts_of(region);
    if (std::ranges::any_of(parts.shapes, [&](const Shape& part) { return part.meets(*disc_); })) return Answer::yes;
    return parts.are_all ? Answer::no : Answer::unknown;
}

} // namespace clhsm::rsu
