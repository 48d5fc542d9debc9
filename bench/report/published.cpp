#include "bench/report/published.h"

namespace clhsm::bench {

const Json& published() {
    static const Json all = Json::parse(
#include "bench/report/published.inc"
    );
    return all;
}

std::vector<Json> published_for(const std::string& workload) {
    std::vector<Json> found;
    for (const Json& figure : published().at("rates")) {
        if (figure.at("workload") == workload) found.push_back(figure);
    }
    return found;
}

std::string name_of_published(const Json& figure) {
    return figure.value("device", "") + (figure.contains("work") ? ", " + figure.value("work", "") : "");
}

} // namespace clhsm::bench
