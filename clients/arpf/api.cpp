// The C functions of clhsm/arpf.h.
#include "clients/arpf/refusal.h"
#include "clients/arpf/vectors.h"
#include "clients/arpf/wrapping.h"
#include "clients/token/c_interface.h"

using namespace clhsm;

struct clhsm_arpf : arpf::LabelledKeys {
    using LabelledKeys::LabelledKeys;
};

namespace {

using client::given;
using client::given_array;

// Unless `work` returns, `fail_all` gets the status, since zero would read as success.
template <class Work, class FailAll>
clhsm_arpf_status run(std::size_t count, char* text, std::size_t room, const Work& work, const FailAll& fail_all) {
    const auto fail = [&](clhsm_arpf_status status, const char* reason) {
        if (count <= CLHSM_ARPF_MAX_BATCH) fail_all(status);
        client::write_text(reason, text, room);
        return status;
    };
    client::write_text("", text, room);
    return client::guarded(
        [&] {
            if (count > CLHSM_ARPF_MAX_BATCH) throw std::invalid_argument("a call takes at most 1,048,576 items");
            try {
                return count != 0 ? work() : CLHSM_ARPF_OK;
            } catch (const arpf::Refusal& refusal) {
                return fail(refusal.status, refusal.what());
            }
        },
        fail);
}

} // namespace

clhsm_arpf_status clhsm_arpf_new(const char* uri, const char* pin, size_t pin_size, clhsm_arpf** made, char* text,
                                 size_t room) {
    return client::guarded(text, room, [&] {
        given(made) = nullptr;
        *made = new clhsm_arpf(client::TokenUri(&given(uri)), client::given_pin(pin, pin_size));
        return CLHSM_ARPF_OK;
    });
}

void clhsm_arpf_free(clhsm_arpf* arpf) { delete arpf; }

clhsm_arpf_status clhsm_arpf_connect(clhsm_arpf* arpf, char* text, size_t room) {
    return client::guarded(text, room, [&] {
        given(arpf).use([&](const client::TokenSession& session, const arpf::LabelledKeys::Find& /*find*/) {
            client::throw_if_lost(session, CKR_OK);
            client::write_text(session.module().has_batches() ? "batch" : "luna", text, room);
        });
        return CLHSM_ARPF_OK;
    });
}

clhsm_arpf_status clhsm_arpf_answer_all(clhsm_arpf* arpf, const clhsm_arpf_context* context,
                                        const clhsm_arpf_request* requests, clhsm_arpf_answer* answers, size_t count,
                                        char* text, size_t room) {
    const auto work = [&] {
        const std::span all = given_array(answers, count);
        arpf::answer_all(given(arpf), given(context), given_array(requests, count), all);
        const auto failed = std::ranges::find_if(all, [](const auto& one) { return one.status != CLHSM_ARPF_OK; });
        if (failed == all.end()) return CLHSM_ARPF_OK;
        client::write_text(
            failed->status == CLHSM_ARPF_BAD_AUTS
                ? "wrong MAC in AUTS: the SIM has other keys, or made it for another RAND"
                : "the record's keys are damaged, have the wrong length, or are under another storage key",
            text, room);
        return failed->status;
    };
    return run(count, text, room, work, [&](clhsm_arpf_status status) {
        clhsm_arpf_answer failed{};
        failed.status = status;
        if (answers != nullptr) std::fill_n(answers, count, failed);
    });
}

clhsm_arpf_status clhsm_arpf_wrap(clhsm_arpf* arpf, const char* storage_key, const clhsm_arpf_source* source,
                                  const clhsm_arpf_key* given, clhsm_arpf_key* wrapped, size_t count, char* text,
                                  size_t room) {
    const auto work = [&] {
        const std::span all = given_array(wrapped, count);
        arpf::wrap_all(client::given(arpf), storage_key, source, given_array(given, count), all);
        if (std::ranges::all_of(all, &clhsm_arpf_key::size)) return CLHSM_ARPF_OK;
        client::write_text("a key has the wrong length, or does not unwrap", text, room);
        return CLHSM_ARPF_BAD_RECORD;
    };
    return run(count, text, room, work, [&](clhsm_arpf_status /*status*/) {
        if (wrapped != nullptr) std::fill_n(wrapped, count, clhsm_arpf_key{});
    });
}
