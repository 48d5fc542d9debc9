// The C functions of clhsm/rsu.h.
#include "clients/rsu/signing/identity.h"
#include "clients/rsu/signing/installing.h"
#include "clients/rsu/sized.h"
#include "clients/rsu/trust/loading.h"
#include "clients/rsu/verifying/stream.h"
#include "clients/token/c_interface.h"

using namespace clhsm;
using client::given;
using client::given_bytes;
using rsu::checked_size;
using rsu::give_sized;
using rsu::sized;

struct clhsm_rsu {
    explicit clhsm_rsu(const clhsm_rsu_options& options)
        : verifier(client::TokenUri(options.uri), client::given_pin(options.pin, options.pin_size),
                   {options.signature_only != 0, options.grace_us, rsu::Profiles(options.max_age_us)},
                   options.max_signers),
          signing(client::TokenUri(options.uri), client::given_pin(options.pin, options.pin_size)) {}

    rsu::Verifier verifier;
    client::Link signing;
};

struct clhsm_rsu_stream : rsu::Stream {
    using Stream::Stream;
};

struct clhsm_rsu_identity : rsu::Identity {
    using Identity::Identity;
};

namespace {

template <class Work>
clhsm_rsu_status attempt(char* text, std::size_t room, const Work& work) noexcept {
    return client::guarded(text, room, [&] {
        try {
            work();
            return CLHSM_RSU_OK;
        } catch (const rsu::Unfit& error) {
            client::write_text(error.what(), text, room);
            return CLHSM_RSU_REFUSED;
        }
    });
}

clhsm_rsu_status load(clhsm_rsu* unit, const clhsm_rsu_source* sources, std::size_t count, rsu::Loading how, char* text,
                      std::size_t room) {
    return attempt(text, room, [&] {
        rsu::Verifier& verifier = given(unit).verifier;
        const std::vector<rsu::SourceFile> files = rsu::read_sources(client::given_array(sources, count));
        std::string notes;
        verifier.trust().replace(
            [&](const rsu::Trust& trust) { return rsu::load(trust, files, how, verifier.link(), notes); });
        client::write_text(notes, text, room);
    });
}

rsu::Place place_from(const clhsm_rsu_place& given) {
    rsu::Place place{{given.latitude, given.longitude}, static_cast<double>(given.max_distance_m)};
    if (!place.position.is_known()) throw std::invalid_argument("the position is not on Earth");
    if (given.max_distance_m > 1000000) throw std::invalid_argument("the greatest distance is at most 1,000 km");
    if (given.country != 0 && given.max_distance_m == 0)
        throw std::invalid_argument("a country needs the distance within which it holds");
    const auto or_whole = [](int part) { return part != 0 ? part : rsu::RegionCode::whole; };
    if (given.country != 0) place.code = {given.country, or_whole(given.region), or_whole(given.subregion)};
    return place;
}

} // namespace

clhsm_rsu_status clhsm_rsu_new(const clhsm_rsu_options* options, clhsm_rsu** made, char* text, size_t room) {
    return attempt(text, room, [&] {
        given(made) = nullptr;
        clhsm_rsu_options chosen = options != nullptr ? sized(options) : clhsm_rsu_options{};
        if (chosen.uri == nullptr) chosen.uri = "pkcs11:";
        if (chosen.max_signers == 0) chosen.max_signers = 65536;
        auto unit = std::make_unique<clhsm_rsu>(chosen);
        unit->verifier.link().use([](const client::TokenSession& /*session*/, std::uint64_t /*login*/) {});
        *made = unit.release();
    });
}

void clhsm_rsu_free(clhsm_rsu* rsu) { delete rsu; }

clhsm_rsu_status clhsm_rsu_load(clhsm_rsu* rsu, const clhsm_rsu_source* sources, size_t count, char* text,
                                size_t room) {
    return load(rsu, sources, count, rsu::Loading::adds, text, room);
}

clhsm_rsu_status clhsm_rsu_reload(clhsm_rsu* rsu, const clhsm_rsu_source* sources, size_t count, char* text,
                                  size_t room) {
    return load(rsu, sources, count, rsu::Loading::replaces, text, room);
}

clhsm_rsu_status clhsm_rsu_trust(clhsm_rsu* rsu, const void* certificates, size_t size, char* text, size_t room) {
    const clhsm_rsu_source source{CLHSM_RSU_ANCHORS, nullptr, certificates, size};
    return clhsm_rsu_load(rsu, &source, 1, text, room);
}

clhsm_rsu_status clhsm_rsu_add_authorities(clhsm_rsu* rsu, const void* certificates, size_t size, char* text,
                                           size_t room) {
    const clhsm_rsu_source source{CLHSM_RSU_AUTHORITIES, nullptr, certificates, size};
    return clhsm_rsu_load(rsu, &source, 1, text, room);
}

clhsm_rsu_status clhsm_rsu_revoke(clhsm_rsu* rsu, const void* id, size_t size) {
    return attempt(nullptr, 0, [&] {
        if (size != 8 && size != 10) throw std::invalid_argument("an id has 8 or 10 bytes");
        given(rsu).verifier.trust().revoke(rsu::id_of(given_bytes(id, size)));
    });
}

clhsm_rsu_status clhsm_rsu_set_place(clhsm_rsu* rsu, const clhsm_rsu_place* place, char* text, size_t room) {
    return attempt(text, room, [&] {
        const auto chosen = place != nullptr ? std::optional(place_from(sized(place))) : std::nullopt;
        given(rsu).verifier.trust().replace([&](const rsu::Trust& trust) { return trust.with_place(chosen); });
    });
}

clhsm_rsu_verdict clhsm_rsu_check_location(clhsm_rsu* rsu, const uint8_t* signer, int32_t latitude, int32_t longitude) {
    clhsm_rsu_verdict verdict = CLHSM_RSU_UNCHECKED;
    attempt(nullptr, 0, [&] {
        verdict =
            given(rsu).verifier.check_location(rsu::id_of(given_bytes(signer, sizeof(rsu::Id))), {latitude, longitude});
    });
    return verdict;
}

clhsm_rsu_status clhsm_rsu_get_profile(clhsm_rsu* rsu, uint32_t psid, clhsm_rsu_profile* profile) {
    return attempt(nullptr, 0, [&] {
        const std::size_t size = checked_size<clhsm_rsu_profile>(given(profile).size);
        given(rsu).verifier.with_profiles(
            [&](const rsu::Profiles& profiles) { give_sized(profiles.of(psid), profile, size); });
        profile->size = size;
    });
}

clhsm_rsu_status clhsm_rsu_set_profile(clhsm_rsu* rsu, uint32_t psid, const clhsm_rsu_profile* profile) {
    return attempt(nullptr, 0, [&] {
        given(rsu).verifier.with_profiles(
            [&](rsu::Profiles& profiles) { profiles.set(psid, sized(profile, profiles.of(psid))); });
    });
}

clhsm_rsu_status clhsm_rsu_warm_up(clhsm_rsu* rsu, size_t count, char* text, size_t room) {
    return attempt(text, room, [&] {
        client::write_text(rsu::Claims::warm_up(given(rsu).verifier.link(), std::min(count, rsu::most_in_a_batch)),
                           text, room);
    });
}

clhsm_rsu_status clhsm_rsu_verify_sized(clhsm_rsu* rsu, const clhsm_rsu_message* messages, size_t count, void* results,
                                        size_t result_size, char* text, size_t room) {
    return attempt(text, room, [&] {
        rsu::Verifier& verifier = given(rsu).verifier;
        const std::span all = client::given_array(messages, count);
        const std::span places = client::given_array(static_cast<clhsm_rsu_result*>(results), count);
        if (checked_size<clhsm_rsu_result>(result_size) == sizeof(clhsm_rsu_result))
            return verifier.verify(all, places);

        std::vector<clhsm_rsu_result> own(count);
        const ScopeExit give([&] { // after a failure too, which leaves them unchecked
            for (std::size_t item = 0; item < count; item++)
                give_sized(own[item], static_cast<std::uint8_t*>(results) + item * result_size, result_size);
        });
        verifier.verify(all, own);
    });
}

#undef clhsm_rsu_verify
extern "C" clhsm_rsu_status clhsm_rsu_verify(clhsm_rsu* rsu, const clhsm_rsu_message* messages, size_t count,
                                             clhsm_rsu_result* results, char* text, size_t room) {
    return clhsm_rsu_verify_sized(rsu, messages, count, results, rsu::first_size<clhsm_rsu_result>, text, room);
}

const char* clhsm_rsu_verdict_name(clhsm_rsu_verdict verdict) {
    constexpr std::array names{"unchecked", "valid",         "bad signature", "unknown signer", "untrusted",
                               "expired",   "not permitted", "revoked",       "malformed",      "other traffic",
                               "replayed",  "out of region", "undecided",     "overdue",        "certificates"};
    return static_cast<std::size_t>(verdict) < names.size() ? names[verdict] : names.front();
}

clhsm_rsu_stream* clhsm_rsu_stream_new(clhsm_rsu* rsu, uint32_t max_wait_us, clhsm_rsu_callback* callback,
                                       void* context) {
    clhsm_rsu_stream* made = nullptr;
    attempt(nullptr, 0, [&] {
        made =
            new clhsm_rsu_stream(given(rsu).verifier, std::chrono::microseconds(max_wait_us != 0 ? max_wait_us : 2000),
                                 &given(callback), context);
    });
    return made;
}

clhsm_rsu_status clhsm_rsu_stream_push(clhsm_rsu_stream* stream, const clhsm_rsu_message* message, void* tag) {
    return client::guarded(nullptr, 0,
                           [&] { return given(stream).push(given(message), tag) ? CLHSM_RSU_OK : CLHSM_RSU_BUSY; });
}

void clhsm_rsu_stream_free(clhsm_rsu_stream* stream) { delete stream; }

clhsm_rsu_status clhsm_rsu_install(clhsm_rsu* rsu, const char* label, const clhsm_rsu_response* response, uint8_t* id,
                                   char* text, size_t room) {
    return attempt(text, room, [&] {
        const rsu::Id installed = install(given(rsu).verifier, rsu->signing, &given(label), sized(response));
        if (id != nullptr) std::ranges::copy(rsu::bytes_of_id(installed), id);
    });
}

clhsm_rsu_status clhsm_rsu_identity_open(clhsm_rsu* rsu, const char* label, clhsm_rsu_identity** made, char* text,
                                         size_t room) {
    return attempt(text, room, [&] {
        given(made) = nullptr;
        *made = new clhsm_rsu_identity(given(rsu).verifier, rsu->signing, &given(label));
    });
}

clhsm_rsu_status clhsm_rsu_identity_new(clhsm_rsu* rsu, const void* certificate, size_t size, const char* key_label,
                                        clhsm_rsu_identity** made, char* text, size_t room) {
    return attempt(text, room, [&] {
        given(made) = nullptr;
        clhsm_rsu& unit = given(rsu);
        *made = new clhsm_rsu_identity(unit.verifier, unit.signing, given_bytes(certificate, size), &given(key_label));
    });
}

void clhsm_rsu_identity_free(clhsm_rsu_identity* identity) { delete identity; }

clhsm_rsu_status clhsm_rsu_sign(clhsm_rsu_identity* identity, const clhsm_rsu_signing* signing, void* message,
                                size_t* size, char* text, size_t room) {
    return attempt(text, room, [&] {
        const clhsm_rsu_signing wanted = sized(signing);
        given_bytes(wanted.payload, wanted.payload_size);
        given_bytes(wanted.wanted, wanted.wanted_count);
        const Bytes whole = given(identity).sign(wanted);
        if (std::exchange(given(size), whole.size()) < whole.size())
            throw std::invalid_argument("no room for the message");
        std::ranges::copy(whole, &given(static_cast<std::uint8_t*>(message)));
    });
}
