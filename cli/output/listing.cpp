#include "cli/output/listing.h"

#include "cli/output/list_filter.h"
#include "support/table.h"

#include <nlohmann/json.hpp>

namespace clhsm::cli {

namespace {

std::string text_for(const Cell& cell) {
    if (const auto* number = std::get_if<std::size_t>(&cell)) return std::to_string(*number);
    const auto* text = std::get_if<std::string>(&cell);
    return text == nullptr || text->empty() ? "-" : printable(*text);
}

nlohmann::ordered_json object_for(const std::vector<std::string>& headings, const std::vector<Cell>& row) {
    auto object = nlohmann::ordered_json::object();
    for (std::size_t column = 0; column < row.size(); column++) {
        auto& member = object[headings.at(column)];
        if (const auto* number = std::get_if<std::size_t>(&row[column])) member = *number;
        if (const auto* text = std::get_if<std::string>(&row[column])) member = *text;
    }
    return object;
}

// A label from another program need not be UTF-8.
void print_json(const nlohmann::ordered_json& value) {
    print(value.dump(2, ' ', true, nlohmann::json::error_handler_t::replace) + "\n");
}

} // namespace

void print_listing(const std::vector<std::string>& headings, const std::vector<std::vector<Cell>>& rows, bool json) {
    auto objects = nlohmann::ordered_json::array();
    std::vector<std::vector<std::string>> table{headings};
    for (const std::vector<Cell>& row : rows) {
        if (json) {
            objects.push_back(object_for(headings, row));
        } else {
            std::transform(row.begin(), row.end(), std::back_inserter(table.emplace_back()), text_for);
        }
    }
    json ? print_json(objects) : print(format_table(table));
}

void print_tables(const std::vector<Table>& tables, bool json) {
    nlohmann::ordered_json whole;
    for (const Table& table : tables) {
        const bool is_first = &table == &tables.front();
        if (json) {
            auto& objects = whole[table.name] = nlohmann::ordered_json::array();
            for (const std::vector<Cell>& row : table.rows) objects.push_back(object_for(table.headings, row));
        } else if (is_first || !table.rows.empty()) {
            print(is_first ? "" : "\n");
            print_listing(table.headings, table.rows, false);
        }
    }
    if (json) print_json(whole);
}

void print_record(const std::vector<std::string>& headings, const std::vector<Cell>& row, bool json) {
    if (json) return print_json(object_for(headings, row));
    std::vector<std::vector<std::string>> table;
    table.reserve(row.size());
    for (std::size_t column = 0; column < row.size(); column++)
        table.push_back({headings.at(column), text_for(row[column])});
    print(format_table(table));
}

} // namespace clhsm::cli
