// The outlines of countries and their parts, which the operator gives as GeoJSON.
#pragma once

#include "clients/rsu/geography/shape.h"

namespace clhsm::rsu {

struct Border {
    RegionCode code;
    Shape shape;
};

// One for each feature that has a country's number. Throws Unfit.
std::vector<Border> read_borders(std::string_view geojson);

} // namespace clhsm::rsu
