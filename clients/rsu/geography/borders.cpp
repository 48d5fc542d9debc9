#include "clients/rsu/geography/borders.h"

#include "clients/rsu/format/structures.h"
#include "support/text.h"

#include <nlohmann/json.hpp>

namespace clhsm::rsu {
namespace {

using Json = nlohmann::json;

// The first of these properties that has one. Natural Earth writes them as text, and -99 for none.
int number_in(const Json& feature, std::initializer_list<const char*> names) {
    const auto properties = feature.find("properties");
    for (const char* name : names) {
        if (properties == feature.end() || !properties->contains(name)) continue;
        const Json& value = properties->at(name);
        std::string text = value.is_string() ? value.get<std::string>() : value.dump();
        if (text.ends_with(".0")) text.resize(text.size() - 2); // from a GIS column of reals
        const std::size_t number = parse_number(text).value_or(SIZE_MAX);
        if (number <= UINT16_MAX) return static_cast<int>(number);
    }
    return RegionCode::whole;
}

// GEOS 3.11 crashes on a position that is too short, and refuses one with an altitude.
bool keep_degrees(Json& coordinates, int depth) {
    if (!coordinates.is_array() || coordinates.size() < (depth == 0 ? 2U : 1U)) return false;
    if (depth > 0) return std::ranges::all_of(coordinates, [&](Json& part) { return keep_degrees(part, depth - 1); });
    coordinates.erase(coordinates.begin() + 2, coordinates.end());
    const auto is_within = [](const Json& value, double most) {
        return value.is_number() && std::abs(value.get<double>()) <= most;
    };
    return is_within(coordinates[0], 360) && is_within(coordinates[1], 90.001);
}

std::optional<Shape> shape_of(const Json& feature) {
    const auto geometry = feature.find("geometry");
    if (geometry == feature.end() || !geometry->is_object()) return std::nullopt;
    const Json type = geometry->value("type", Json());
    Json coordinates = geometry->value("coordinates", Json());
    if ((type != "Polygon" && type != "MultiPolygon") || !keep_degrees(coordinates, type == "Polygon" ? 2 : 3))
        return std::nullopt;
    return Shape::from_geojson(Json{{"type", type}, {"coordinates", coordinates}}.dump());
}

Json parsed(std::string_view text) {
    const auto limit_depth = [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
        if (depth > 32) throw Unfit("its JSON is nested too deeply");
        return true;
    };
    try {
        return Json::parse(text, limit_depth);
    } catch (const Json::exception& error) {
        throw Unfit("it is not GeoJSON: " + printable(error.what()));
    }
}

} // namespace

std::vector<Border> read_borders(std::string_view geojson) {
    Json all = parsed(geojson);
    const Json features = all.contains("features") ? std::move(all["features"]) : Json::array({std::move(all)});
    std::vector<Border> borders;
    std::size_t number = 0;
    for (const Json& feature : features) {
        number++;
        const RegionCode code{number_in(feature, {"country", "ISO_N3_EH", "ISO_N3", "iso_n3", "UN_A3", "un_a3"}),
                              number_in(feature, {"region"}), number_in(feature, {"subregion"})};
        if (code.country == RegionCode::whole) continue;
        const auto shape = shape_of(feature);
        if (!shape) throw Unfit("feature " + std::to_string(number) + " is no Polygon or MultiPolygon in degrees");
        borders.push_back({code, *shape});
    }
    if (borders.empty()) throw Unfit("no feature has a country's number in the property `country` or `ISO_N3`");
    return borders;
}

} // namespace clhsm::rsu
