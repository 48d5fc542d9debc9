// Charts as SVG that stands alone. A measurement is solid and in colour; a published figure is hollow and grey.
#pragma once

#include <string>
#include <vector>

namespace clhsm::bench {

// For HTML and SVG.
std::string escaped(std::string_view text);
// To three digits, such as 40.2 M, 1,660 or 0.0312.
std::string brief(double number);

struct Series {
    std::string name;
    std::vector<std::pair<double, double>> points;
    bool is_published = false;
};

struct Dot {
    std::string name;
    double value;
    bool is_published = false;
    bool is_own = false;
};

// The axes are logarithmic, and those of lines are in powers of two across.
std::string line_chart(const std::string& title, const std::string& across, const std::vector<Series>& all);
std::string dot_chart(const std::string& title, const std::vector<Dot>& dots);

} // namespace clhsm::bench
