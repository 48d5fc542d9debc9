// What lies within what, as far as the borders and the unit's own place let that be told.
#pragma once

#include "clients/rsu/geography/borders.h"

namespace clhsm::rsu {

enum class Answer : std::uint8_t { no, unknown, yes };

struct Place {
    Position position;
    double reach = 0;                 // the greatest distance, in metres, or 0 for any
    std::optional<RegionCode> code{}; // in which all within that reach lies
};

// It never changes, so any number of threads may read it. Regions must be valid, and positions known.
class Atlas {
public:
    Atlas with_borders(std::shared_ptr<const std::vector<Border>> borders) const;
    Atlas with_place(const std::optional<Place>& place) const;

    bool has_place() const { return place_.has_value(); }
    bool limits_distance() const { return place_ && place_->reach > 0; }
    bool is_within_reach(Position point) const;

    Answer contains(const Region& region, Position point) const;
    Answer contains(const Region& outer, const Region& inner) const;
    // Whether any of it lies within the unit's reach or, if that has no limit, at its position.
    Answer reaches(const Region& region) const;

private:
    struct Parts {
        std::vector<Shape> shapes;
        bool are_all = true;
    };

    // The borders that lie within an identified region, or the shape of another.
    Parts parts_of(const Region& region) const;
    // What the unit's own code says of an identified region, for all within its reach.
    Answer by_own_code(const Region& region) const;

    std::shared_ptr<const std::vector<Border>> borders_ = std::make_shared<std::vector<Border>>();
    std::optional<Place> place_;
    std::optional<Shape> disc_; // of its reach
};

} // namespace clhsm::rsu
