#include "cli/output/list_filter.h"

#include "cli/output/progress.h"
#include "support/cores.h"
#include "support/text.h"

#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <system_error>

namespace clhsm::cli {
namespace {

// A block of very short lines would otherwise have answers a hundred times its size.
constexpr std::size_t most_lines_at_once = 65536;

// The answers to some of a block's values.
struct Page {
    // False if the block has no more.
    bool fill(ListReader::Block& block, const Transform& transform, bool words_own_refusals) {
        values.clear();
        faults.clear();
        text.clear();
        refused = 0;
        for (std::optional<ListValue> value; values.size() < most_lines_at_once && (value = block.next());) {
            values.push_back(value->text);
            faults.push_back(value->fault);
        }
        std::size_t answered = 0;
        transform(values, [&](bool is_refusal, std::string_view answer) {
            if (const char* fault = faults.at(answered++); fault != nullptr && !words_own_refusals) {
                is_refusal = true;
                answer = fault;
            }
            if (is_refusal && !words_own_refusals) text += "error: ";
            text.append(answer).push_back('\n');
            refused += is_refusal ? 1 : 0;
        });
        return values.size() == most_lines_at_once;
    }

    std::vector<std::string_view> values;
    std::vector<const char*> faults;
    std::string text;
    std::size_t refused = 0;
};

// Each thread reads a block, answers it, and prints when the block before has been printed.
class Filter {
public:
    Filter(InputFile& input, const std::function<Transform()>& make_transform, ListRules rules)
        : input_(input),
          make_transform_(make_transform),
          rules_(rules),
          reader_(input, rules.form),
          progress_(input.is_terminal()) {}

    std::size_t run() {
        progress_.show(0, input_.fraction_read());
        work();
        // Once one thread has found nothing more to read, no other starts a helper.
        std::unique_lock reading(reading_);
        reading.unlock();
        for (std::thread& helper : helpers_) helper.join();
        if (failure_) std::rethrow_exception(failure_);
        progress_.finish();
        return refused_;
    }

private:
    struct Turn {
        std::size_t number;
        std::optional<double> fraction;
    };

    std::optional<Turn> read(ListReader::Block& block) {
        const std::lock_guard lock(reading_);
        if (!reader_.read(block, has_failed_)) return std::nullopt;
        // The module needs cores too: all of them to compute, or a few to feed a GPU.
        const std::size_t most_threads =
            rules_.needs_order ? 1 : std::clamp<std::size_t>(usable_cores() * 5 / 8, 2, 10);
        try {
            if (block.is_full() && helpers_.size() + 1 < most_threads) helpers_.emplace_back([this] { work(); });
        } catch (const std::system_error&) { // a limit on threads makes the work slower, not wrong
        }
        return Turn{blocks_read_++, input_.fraction_read()};
    }

    void write(const Page& page, const Turn& turn, bool ends_block) {
        std::unique_lock lock(writing_);
        turn_.wait(lock, [&] { return blocks_written_ == turn.number || has_failed_; });
        if (has_failed_) return;
        progress_.hide();
        print(page.text);
        refused_ += page.refused;
        lines_written_ += page.values.size();
        progress_.show(lines_written_, turn.fraction);
        if (ends_block) blocks_written_++;
        turn_.notify_all();
    }

    void work() noexcept {
        try {
            const Transform transform = make_transform_();
            ListReader::Block block;
            Page page;
            while (const std::optional<Turn> turn = read(block)) {
                for (bool has_more = true; has_more && !has_failed_;) {
                    has_more = page.fill(block, transform, rules_.words_own_refusals);
                    write(page, *turn, !has_more);
                }
            }
        } catch (...) {
            const std::lock_guard lock(writing_);
            if (!has_failed_.exchange(true)) failure_ = std::current_exception();
            turn_.notify_all();
        }
    }

    InputFile& input_;
    const std::function<Transform()>& make_transform_;
    ListRules rules_;
    std::atomic<bool> has_failed_{false};

    std::mutex reading_;
    ListReader reader_;
    std::size_t blocks_read_ = 0;
    std::vector<std::thread> helpers_;

    std::mutex writing_;
    std::condition_variable turn_;
    Progress progress_;
    std::size_t blocks_written_ = 0;
    std::size_t lines_written_ = 0;
    std::size_t refused_ = 0;
    std::exception_ptr failure_;
};

} // namespace

void print(std::string_view text) {
    if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
        throw std::system_error(errno, std::generic_category(), "cannot write the output");
}

std::size_t filter_list(InputFile& input, const std::function<Transform()>& make_transform, ListRules rules) {
    return Filter(input, make_transform, rules).run();
}

} // namespace clhsm::cli
