#pragma once

#include <string>
#include <variant>
#include <vector>

namespace clhsm::cli {

// Nothing, a number or text.
using Cell = std::variant<std::monostate, std::size_t, std::string>;

// Prints a table under these headings, or a JSON array of objects with them as keys.
void print_listing(const std::vector<std::string>& headings, const std::vector<std::vector<Cell>>& rows, bool json);
struct Table {
    std::string name;
    std::vector<std::string> headings;
    std::vector<std::vector<Cell>> rows;
};
// Prints the first and those that have rows, or one JSON object with an array for each.
void print_tables(const std::vector<Table>& tables, bool json);
// One row, as a line for each heading or as a JSON object.
void print_record(const std::vector<std::string>& headings, const std::vector<Cell>& row, bool json);

} // namespace clhsm::cli
