// The RSU library as its users call it.
#pragma once

#include "clients/rsu/format/encoding.h"
#include "clients/rsu/format/times.h"
#include "clients/traffic/traffic.h"
#include "tests/support/shell.h"

namespace clhsm::test {

using Verdicts = std::vector<clhsm_rsu_verdict>;
using traffic::Heard;

constexpr std::int64_t a_morning = 1700000000 * rsu::microseconds_per_second;

class Unit {
public:
    explicit Unit(const traffic::TestPki& pki, clhsm_rsu_options options = {}) {
        options.size = sizeof options;
        clhsm_rsu* made = nullptr;
        REQUIRE(clhsm_rsu_new(&options, &made, nullptr, 0) == CLHSM_RSU_OK);
        handle_.reset(made);
        const Bytes& root = pki.root().certificate;
        const Bytes& authority = pki.authority().certificate;
        CHECK(clhsm_rsu_add_authorities(made, authority.data(), authority.size(), nullptr, 0) == CLHSM_RSU_REFUSED);
        REQUIRE(clhsm_rsu_trust(made, root.data(), root.size(), nullptr, 0) == CLHSM_RSU_OK);
        REQUIRE(clhsm_rsu_add_authorities(made, authority.data(), authority.size(), nullptr, 0) == CLHSM_RSU_OK);
    }

    clhsm_rsu* get() const { return handle_.get(); }

    Verdicts verify(std::span<const Heard> all, std::size_t at_once = SIZE_MAX,
                    clhsm_rsu_framing framing = CLHSM_RSU_ANY_HEADER) const {
        Verdicts verdicts;
        for (std::size_t count = 0; (count = std::min(at_once, all.size())) != 0; all = all.subspan(count)) {
            std::vector<clhsm_rsu_message> messages;
            for (const Heard& heard : all.first(count)) messages.push_back(heard.as(framing));
            std::vector<clhsm_rsu_result> results(count);
            REQUIRE(clhsm_rsu_verify(get(), messages.data(), count, results.data(), nullptr, 0) == CLHSM_RSU_OK);
            for (const clhsm_rsu_result& result : results) {
                if ((result.payload != nullptr) != (result.verdict == CLHSM_RSU_VALID))
                    FAIL("only a valid message has a payload");
                verdicts.push_back(result.verdict);
            }
        }
        return verdicts;
    }

private:
    Handle<clhsm_rsu, clhsm_rsu_free> handle_;
};

inline Verdicts verdicts_of(std::span<const Heard> all) {
    Verdicts verdicts;
    for (const Heard& heard : all) verdicts.push_back(heard.verdict);
    return verdicts;
}

} // namespace clhsm::test
