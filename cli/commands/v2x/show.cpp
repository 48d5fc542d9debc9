// Finding out what a file holds, and printing it.
#include "cli/commands/v2x/options.h"
#include "cli/input/capture.h"
#include "cli/output/list_filter.h"
#include "cli/output/road_description.h"
#include "clients/rsu/trust/sources.h"

namespace clhsm::cli {
namespace {

class Printer {
public:
    explicit Printer(bool is_json) : is_json_(is_json) {}

    void show(const Description& description) {
        if (description.is_null()) return;
        if (description.contains("error")) status_ = some_refused;
        print(is_json_ ? description.dump() + "\n" : (has_shown_ ? "\n" : "") + as_outline(description));
        has_shown_ = true;
    }

    // One thing, which as text may run over many lines. Else a message on each line.
    void show_file(ByteView contents) {
        const std::optional<Bytes> coer = rsu::coer_in(contents);
        try {
            if (const auto bundle = coer ? std::optional<rsu::Bundle>(*coer) : std::nullopt;
                bundle && bundle->kind != rsu::Bundle::Kind::other) {
                for (const Description& one : describe(*bundle)) show(one);
                return;
            }
        } catch (const rsu::Unfit&) {
            if (!show_lines(contents)) throw;
            return;
        }
        const Description whole = describe_frame(coer ? ByteView(*coer) : contents);
        if (!whole.is_null() && !whole.contains("error")) return show(whole);
        if (!show_lines(contents))
            throw std::runtime_error("this is no IEEE 1609.2 certificate, list or message in COER, hex or base64");
    }

    ExitStatus status() const { return status_; }

private:
    static Description describe_frame(ByteView bytes) {
        return describe(clhsm_rsu_message{bytes.data(), bytes.size(), 0, CLHSM_RSU_ANY_HEADER});
    }

    // False if no line has anything to show.
    bool show_lines(ByteView contents) {
        std::vector<Description> all;
        try {
            rsu::each_value(contents, [&](std::size_t /*number*/, std::string_view value) {
                const std::optional<Bytes> bytes = bytes_of_line(value);
                all.push_back(bytes ? describe_frame(*bytes) : Description{{"error", "the line is not hex"}});
            });
        } catch (const std::runtime_error&) {
            return false; // it is not text
        }
        if (std::ranges::all_of(all, [](const Description& one) { return one.contains("error"); })) return false;
        for (const Description& one : all) show(one);
        return true;
    }

    bool is_json_;
    bool has_shown_ = false;
    ExitStatus status_ = all_good;
};

} // namespace

ExitStatus v2x_show(const ShowOptions& options) {
    InputFile input(options.file);
    Printer printer(options.json);
    if (is_capture(input)) {
        read_capture(input, [&](std::span<clhsm_rsu_message> run) {
            for (const clhsm_rsu_message& frame : run) printer.show(describe(frame));
        });
        return printer.status();
    }
    const Secret contents = input.read_all(rsu::max_file_size);
    try {
        printer.show_file(contents);
    } catch (const std::runtime_error& error) {
        throw std::runtime_error(input.name() + ": " + error.what());
    }
    return printer.status();
}

} // namespace clhsm::cli
