#include "bench/report/charts.h"

#include "support/text.h"

#include <array>
#include <cmath>
#include <sstream>

namespace clhsm::bench {
namespace {

constexpr double width = 760;
constexpr const char* grey = "#6b7280";
constexpr const char* published_heading = "Published by others, not measured here";
// Okabe and Ito's, which the colour-blind can tell apart.
constexpr std::array colours{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"};

class Drawing {
public:
    Drawing(const std::string& title, double height) {
        out_ << R"(<svg xmlns="http://www.w3.org/2000/svg" role="img" viewBox="0 0 )" << width << ' ' << height
             << R"(" font-family="sans-serif" font-size="13"><title>)" << escaped(title)
             << R"(</title><rect width="100%" height="100%" fill="#fff"/>)" << '\n';
        text(12, 24, title, R"(font-size="15" font-weight="bold")");
    }

    void text(double x, double y, const std::string& words, const std::string& style = "") {
        out_ << "<text x=\"" << tidy(x) << "\" y=\"" << tidy(y) << "\" " << style << '>' << escaped(words)
             << "</text>\n";
    }

    void line(const std::vector<std::pair<double, double>>& points, const char* colour, const char* style = "") {
        out_ << R"(<polyline fill="none" stroke=")" << colour << "\" " << style << " points=\"";
        for (const auto& [x, y] : points) out_ << tidy(x) << ',' << tidy(y) << ' ';
        out_ << "\"/>\n";
    }

    void mark(double x, double y, double radius, const char* colour, bool is_hollow) {
        out_ << "<circle cx=\"" << tidy(x) << "\" cy=\"" << tidy(y) << "\" r=\"" << radius << "\" stroke=\"" << colour
             << R"(" stroke-width="1.5" fill=")" << (is_hollow ? "#fff" : colour) << "\"/>\n";
    }

    std::string finish() const { return out_.str() + "</svg>\n"; }

private:
    static double tidy(double place) { return std::round(10 * place) / 10; }

    std::ostringstream out_;
};

// Whole powers of its base, around all the values that it has taken.
struct Axis {
    double base = 10, start = 0, end = 0;
    int least = INT_MAX, most = INT_MIN;

    double power_of(double value) const { return std::log2(value) / std::log2(base); }
    void take(double value) {
        least = std::min(least, static_cast<int>(std::floor(power_of(value))));
        most = std::max({most, static_cast<int>(std::ceil(power_of(value))), least + 1});
    }
    double place(double value) const { return start + (end - start) * (power_of(value) - least) / (most - least); }
    std::vector<double> ticks(int most_ticks) const {
        std::vector<double> values;
        for (int power = least; power <= most; power += (most - least - 1) / most_ticks + 1)
            values.push_back(std::pow(base, power));
        return values;
    }
};

std::string style_of(bool is_published, const std::string& more = "") {
    if (!is_published) return more;
    std::string style = R"(font-style="italic" fill=")";
    return style.append(grey).append("\" ").append(more);
}

std::string tick_text(double value) { return value >= 1e3 && value < 1e6 ? brief(value / 1e3) + " k" : brief(value); }

std::string shortened(const std::string& name, std::size_t most) {
    if (name.size() <= most) return name;
    while ((name[most - 1] & 0xc0) == 0x80) most--; // not within a character
    return name.substr(0, most - 1) + "…";
}

} // namespace

std::string escaped(std::string_view text) {
    std::string safe;
    for (const char one : printable(text))
        safe += one == '<'   ? "&lt;"
                : one == '>' ? "&gt;"
                : one == '&' ? "&amp;"
                : one == '"' ? "&quot;"
                             : std::string(1, one);
    return safe;
}

std::string brief(double number) {
    if (number >= 999.5e3) return brief(number / 1e6) + " M";
    if (number >= 999.5) {
        const double unit = std::pow(10, std::floor(std::log10(number)) - 2);
        return with_commas(std::round(number / unit) * unit);
    }
    std::ostringstream text;
    text.precision(3);
    text << number;
    return text.str();
}

std::string line_chart(const std::string& title, const std::string& across, const std::vector<Series>& all) {
    Axis x{2, 64, 490};
    Axis y{10, 330, 44};
    for (const Series& series : all) {
        for (const auto& point : series.points) {
            x.take(point.first);
            y.take(point.second);
        }
    }
    Drawing drawing(title, 380);
    for (const double tick : y.ticks(10)) {
        drawing.line({{x.start, y.place(tick)}, {x.end, y.place(tick)}}, "#e5e7eb");
        drawing.text(x.start - 8, y.place(tick) + 4, tick_text(tick), R"(text-anchor="end")");
    }
    for (const double tick : x.ticks(x.most > 10 ? 4 : 10)) {
        drawing.line({{x.place(tick), y.start}, {x.place(tick), y.end}}, "#e5e7eb");
        drawing.text(x.place(tick), y.start + 18, with_commas(tick), R"(text-anchor="middle")");
    }
    drawing.text((x.start + x.end) / 2, y.start + 40, across, R"(text-anchor="middle")");

    constexpr std::array dashes{R"(stroke-dasharray="9 4")", R"(stroke-dasharray="4 4")", R"(stroke-dasharray="1 4")"};
    double row = y.end;
    for (const bool is_published : {false, true}) {
        std::size_t place = 0;
        for (const Series& series : all) {
            if (series.is_published != is_published) continue;
            if (place == 0)
                drawing.text(516, row += 14, is_published ? published_heading : "Measured",
                             style_of(is_published, R"(font-size="12")"));
            const char* colour = is_published ? grey : colours.at(place % colours.size());
            const char* stroke = is_published ? dashes.at(place % dashes.size())
                                 : place == 0 ? R"(stroke-width="4")"
                                              : R"(stroke-width="1.5")";
            std::vector<std::pair<double, double>> points;
            points.reserve(series.points.size());
            for (const auto& point : series.points) points.emplace_back(x.place(point.first), y.place(point.second));
            drawing.line(points, colour, stroke);
            for (const auto& point : points)
                drawing.mark(point.first, point.second, is_published ? 3.5 : 1.5, colour, is_published);
            row += 20;
            drawing.line({{516, row - 4}, {550, row - 4}}, colour, stroke);
            drawing.text(558, row, shortened(series.name, 30), style_of(is_published));
            place++;
        }
        row += 18;
    }
    return drawing.finish();
}

std::string dot_chart(const std::string& title, const std::vector<Dot>& dots) {
    constexpr double step = 24;
    Axis x{10, 370, 680};
    for (const Dot& dot : dots) x.take(dot.value);
    const bool has_published = std::any_of(dots.begin(), dots.end(), [](const Dot& dot) { return dot.is_published; });
    const double bottom = 46 + step * static_cast<double>(dots.size() + (has_published ? 2 : 1));
    Drawing drawing(title, bottom + 28);
    for (const double tick : x.ticks(8)) {
        drawing.line({{x.place(tick), 60}, {x.place(tick), bottom}}, "#e5e7eb");
        drawing.text(x.place(tick), bottom + 16, tick_text(tick), R"(text-anchor="middle")");
    }
    double row = 28;
    for (const bool is_published : {false, true}) {
        if (is_published && !has_published) break;
        drawing.text(12, row += step, is_published ? published_heading : "Measured",
                     style_of(is_published, R"(font-weight="bold")"));
        for (const Dot& dot : dots) {
            if (dot.is_published != is_published) continue;
            const char* colour = is_published ? grey : colours.at(dot.is_own ? 0 : 1);
            drawing.text(24, row += step, shortened(dot.name, 46), style_of(is_published));
            drawing.line({{x.start, row - 4}, {x.place(dot.value), row - 4}}, colour,
                         is_published ? R"(stroke-dasharray="3 3")" : "");
            drawing.mark(x.place(dot.value), row - 4, 5, colour, is_published);
            drawing.text(x.place(dot.value) + 11, row, brief(dot.value), style_of(is_published));
        }
    }
    return drawing.finish();
}

} // namespace clhsm::bench
