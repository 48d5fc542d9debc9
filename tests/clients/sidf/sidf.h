// The SIDF library as its users call it.
#pragma once

#include "clhsm/sidf.h"
#include "support/handles.h"
#include "tests/support/shell.h"

namespace clhsm::test {

struct SidfAnswer {
    clhsm_sidf_status status = CLHSM_SIDF_OK;
    std::string text;

    bool operator==(const SidfAnswer&) const = default;
};

class Sidf {
public:
    explicit Sidf(const std::string& uri) {
        clhsm_sidf* made = nullptr;
        REQUIRE(answer_of(clhsm_sidf_new, uri.c_str(), nullptr, 0U, &made).text == std::string());
        handle_.reset(made);
    }

    template <class Function, class... Arguments>
    static SidfAnswer answer_of(Function function, Arguments... arguments) {
        std::string text(CLHSM_SIDF_MAX_TEXT, '?');
        const clhsm_sidf_status status = function(arguments..., text.data(), text.size());
        return {status, text.substr(0, text.find('\0'))};
    }

    clhsm_sidf* get() const { return handle_.get(); }
    SidfAnswer connect() const { return answer_of(clhsm_sidf_connect, get()); }
    SidfAnswer one(std::string_view suci, clhsm_sidf_form form = CLHSM_SIDF_TEXT) const {
        return answer_of(clhsm_sidf_deconceal, get(), form, suci.data(), suci.size());
    }

    // Safe on any thread, so it leaves checking to its caller.
    std::vector<SidfAnswer> all(const std::vector<std::string>& sucis) const {
        const Handle<clhsm_sidf_batch, clhsm_sidf_batch_free> batch(clhsm_sidf_batch_new(get()));
        for (const std::string& suci : sucis)
            clhsm_sidf_batch_add(batch.get(), CLHSM_SIDF_TEXT, suci.data(), suci.size());
        clhsm_sidf_batch_run(batch.get(), nullptr, 0);
        std::vector<SidfAnswer> answers;
        for (std::size_t item = 0; item < sucis.size(); item++) {
            const char* text = nullptr;
            const clhsm_sidf_status status = clhsm_sidf_batch_answer(batch.get(), item, &text, nullptr);
            answers.push_back({status, text});
        }
        return answers;
    }

private:
    Handle<clhsm_sidf, clhsm_sidf_free> handle_;
};

constexpr std::string_view example_supi = "imsi-274012001002086";

inline std::string suci_with(Scheme profile, unsigned key_id, std::string_view output) {
    return "suci-0-274-012-678-" + std::to_string(static_cast<int>(profile)) + "-" + std::to_string(key_id) + "-" +
           std::string(output);
}

inline std::string published_suci(Scheme profile, unsigned key_id) {
    return suci_with(profile, key_id, examples_of(profile).scheme_outputs[0]);
}

} // namespace clhsm::test
