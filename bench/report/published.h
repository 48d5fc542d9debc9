// What others have published, from published.json.
#pragma once

#include <nlohmann/json.hpp>

namespace clhsm::bench {

using Json = nlohmann::ordered_json;

const Json& published();
std::vector<Json> published_for(const std::string& workload);
// Its device, and what that did if it is not just the workload.
std::string name_of_published(const Json& figure);

} // namespace clhsm::bench
