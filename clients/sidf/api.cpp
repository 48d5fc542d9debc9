// The C functions of clhsm/sidf.h.
#include "clients/sidf/deconcealer.h"
#include "clients/token/c_interface.h"

using namespace clhsm;

struct clhsm_sidf : sidf::Deconcealer {
    using Deconcealer::Deconcealer;
};

struct clhsm_sidf_batch {
    clhsm_sidf& owner;
    sidf::Batch items{owner.mnc_digits()};
};

namespace {

using client::given;
using client::guarded;
using client::write_text;
using sidf::Status;

// A realm, a user name, their @, "nai-" and a terminator.
static_assert(CLHSM_SIDF_MAX_TEXT >= 253 + CLHSM_SUCI_MAX_PLAINTEXT + sizeof "nai-@");

void add_suci(sidf::Batch& batch, clhsm_sidf_form form, const void* suci, std::size_t size) {
    if (form != CLHSM_SIDF_TEXT && form != CLHSM_SIDF_MOBILE_IDENTITY) throw std::invalid_argument("unknown form");
    if (batch.count() == CLHSM_SIDF_MAX_BATCH) throw std::invalid_argument("the batch is full");
    batch.add(form, client::given_bytes(suci, size));
}

} // namespace

int clhsm_sidf_is_temporary(clhsm_sidf_status status) {
    return status >= CLHSM_SIDF_UNAVAILABLE || status == CLHSM_SIDF_FORBIDDEN_KEY || status == CLHSM_SIDF_AMBIGUOUS_MNC
               ? 1
               : 0;
}

clhsm_sidf_status clhsm_sidf_new(const char* uri, const char* pin, size_t pin_size, clhsm_sidf** made, char* text,
                                 size_t room) {
    return guarded(text, room, [&] {
        given(made) = nullptr;
        *made = new clhsm_sidf(client::TokenUri(&given(uri)), client::given_pin(pin, pin_size));
        return CLHSM_SIDF_OK;
    });
}

void clhsm_sidf_free(clhsm_sidf* sidf) { delete sidf; }

clhsm_sidf_status clhsm_sidf_connect(clhsm_sidf* sidf, char* text, size_t room) {
    return guarded(text, room, [&] {
        write_text(sidf::route_names.at(static_cast<std::size_t>(given(sidf).connect())), text, room);
        return CLHSM_SIDF_OK;
    });
}

clhsm_sidf_status clhsm_sidf_warm_up(clhsm_sidf* sidf, char* text, size_t room) {
    return guarded(text, room, [&] {
        given(sidf).warm_up();
        return CLHSM_SIDF_OK;
    });
}

clhsm_sidf_status clhsm_sidf_deconceal(clhsm_sidf* sidf, clhsm_sidf_form form, const void* suci, size_t size,
                                       char* text, size_t room) {
    // The SUCI may lie in `text`, so that is not cleared first.
    const auto say = [&](Status status, std::string_view message) {
        write_text(message, text, room);
        return status;
    };
    return guarded(
        [&] {
            sidf::Batch batch(given(sidf).mnc_digits());
            add_suci(batch, form, suci, size);
            sidf->run(batch);
            const sidf::Batch::Answer answer = batch.answer(0);
            // Part of a SUPI can be another subscriber's.
            if (answer.status == CLHSM_SIDF_OK && (text == nullptr || answer.text.size() >= room))
                throw std::invalid_argument("no room for the SUPI");
            return say(answer.status, answer.text);
        },
        say);
}

clhsm_sidf_batch* clhsm_sidf_batch_new(clhsm_sidf* sidf) {
    try {
        return new clhsm_sidf_batch{given(sidf)};
    } catch (const std::exception&) {
        return nullptr;
    }
}

void clhsm_sidf_batch_free(clhsm_sidf_batch* batch) { delete batch; }

void clhsm_sidf_batch_clear(clhsm_sidf_batch* batch) {
    if (batch != nullptr) batch->items.clear();
}

clhsm_sidf_status clhsm_sidf_batch_add(clhsm_sidf_batch* batch, clhsm_sidf_form form, const void* suci, size_t size) {
    return guarded(nullptr, 0, [&] {
        add_suci(given(batch).items, form, suci, size);
        return CLHSM_SIDF_OK;
    });
}

clhsm_sidf_status clhsm_sidf_batch_run(clhsm_sidf_batch* batch, char* text, size_t room) {
    const auto refuse_the_rest = [&](Status status, const char* reason) {
        guarded(nullptr, 0, [&] {
            for (const auto& entry : given(batch).items.groups())
                batch->items.refuse(entry.second.items, status, reason);
            return status;
        });
        write_text(reason, text, room);
        return status;
    };
    write_text("", text, room);
    return guarded(
        [&] {
            given(batch).owner.run(batch->items);
            return CLHSM_SIDF_OK;
        },
        refuse_the_rest);
}

clhsm_sidf_status clhsm_sidf_batch_answer(const clhsm_sidf_batch* batch, size_t item, const char** text, size_t* size) {
    const sidf::Batch::Answer answer = batch != nullptr && item < batch->items.count()
                                           ? batch->items.answer(item)
                                           : sidf::Batch::Answer{CLHSM_SIDF_BAD_CALL, "the batch has no such item"};
    if (text != nullptr) *text = answer.text.data();
    if (size != nullptr) *size = answer.text.size();
    return answer.status;
}
