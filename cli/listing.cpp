#include "cli/listing.h"

#include "cli/list_filter.h"
#include "support/table.h"

#include <nlohmann/json.hpp>

namespace clhsm::cli {

void print_listing(const std::vector<std::string>& headings, const std::vector<std::vector<Cell>>& rows, bool json) {
    auto objects = nlohmann::ordered_json::array();
    std::vector<std::vector<std::string>> table{headings};
    for (const std::vector<Cell>& row : rows) {
        auto& object = objects.emplace_back();
        auto& texts = table.emplace_back(row.size(), "-");
        for (std::size_t column = 0; column < row.size(); column++) {
            auto& member = object[headings.at(column)];
            if (const auto* number = std::get_if<std::size_t>(&row[column])) {
                member = *number;
                texts[column] = std::to_string(*number);
            } else if (const auto* text = std::get_if<std::string>(&row[column])) {
                member = *text;
                if (!text->empty()) texts[column] = printable(*text);
            }
        }
    }
    // A label from another program need not be UTF-8.
    print(json ? objects.dump(2, ' ', true, nlohmann::json::error_handler_t::replace) + "\n" : format_table(table));
}

} // namespace clhsm::cli
