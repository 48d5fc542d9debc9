#include "tests/support/packets.h"

#include "host/backends/opencl_backend.h"
#include "host/packets/published.h"
#include "tests/support/backends.h"
#include "tests/support/catch.h"

#include <nlohmann/json.hpp>

#include <fstream>

namespace clhsm::test {
namespace {

using host::Example;
using host::Status;

// Around every size of word, block and part, and around the most that intel-ipsec-mb's CMAC and ZUC take.
std::vector<std::size_t> telling_lengths() {
    std::vector<std::size_t> lengths{0, 1, 7, 12000, 72000, 8 * host::max_packet_size};
    for (const std::size_t bits : {8U, 32U, 64U, 96U, 128U, 192U, 256U, 2048U, 4096U, 65470U, 65504U})
        lengths.insert(lengths.end(), {bits - 1, bits, bits + 1});
    return lengths;
}

CLHSM_PACKET packet_in(const Example& example) {
    CLHSM_PACKET packet{};
    std::memcpy(&packet, example.inputs[1].data(), sizeof packet);
    return packet;
}

// The way back from each result.
std::vector<Example> reversed(const std::vector<Example>& examples) {
    std::vector<Example> back;
    for (const Example& example : examples) {
        CLHSM_PACKET packet = packet_in(example);
        Bytes original = example.inputs[0];
        if (packet.bits != 0) original.resize(std::exchange(packet.bits, 0) / 8);
        back.push_back({{example.output, bytes_of_packet(packet)}, Status::ok, original});
    }
    return back;
}

void check_in_place(const host::Operation& operation, std::span<const Example> examples) {
    for (const TestBackend& target : all_backends()) {
        INFO(target.label);
        const InPlace packets(operation, examples, examples.size());
        target.backend->run(packets.batch);
        CHECK(packets.wrong() == 0);
    }
}

} // namespace

TEST_CASE("The plain algorithms give the published answers", "[packets]") {
    for (const Algorithm algorithm : algorithms_from(Algorithm::nea1, Algorithm::nia6)) {
        if (is_null(algorithm) || algorithm == Algorithm::simon_decrypt) continue;
        INFO(facts_of(algorithm).name);
        const host::PublishedExample example = published_example(algorithm);
        CHECK(to_hex(plain::apply(mechanism_for(algorithm), example.key,
                                  std::bit_cast<CLHSM_PACKET>(example.parameters), example.input)) ==
              to_hex(example.output));
    }
    CHECK(to_hex(plain::kuznyechik(published_example(Algorithm::kuznyechik).key,
                                   hex("1122334455667700ffeeddccbbaa9988"))) ==
          "7f679d90bebc24305a468d42b9d4edcd"); // RFC 7801 section 5.5
}

TEST_CASE("Every cipher agrees with its plain form from 0 bits to the limit, in place or not", "[packets]") {
    for (const Algorithm algorithm : algorithms_from(Algorithm::nea0, Algorithm::simon_ctr)) {
        INFO(facts_of(algorithm).name);
        PacketCases cases(algorithm, Algorithm::nia0);
        const std::vector<Example> examples = cases.examples(PacketUse::cipher, telling_lengths());
        if (is_null(algorithm)) {
            check_on(host_backend(), cases.operation(PacketUse::cipher), examples);
            continue;
        }
        check_everywhere(cases.operation(PacketUse::cipher), examples);
        check_everywhere(cases.operation(PacketUse::cipher),
                         cases.examples(PacketUse::cipher, std::vector<std::size_t>(21, 1003)));
        check_in_place(cases.operation(PacketUse::cipher), std::span(examples).subspan(6, 27));
    }
}

TEST_CASE("SIMON encrypts and decrypts whole blocks, and nothing else", "[packets]") {
    PacketCases cases(Algorithm::simon_encrypt, Algorithm::nia0);
    std::vector<Example> examples = cases.examples(PacketUse::cipher, {0, 64, 128, 192, 1984, 2048, 2112, 72000});
    const auto back = std::make_shared<host::KeyRing>(Algorithm::simon_decrypt);
    for (std::uint64_t id = 1; id <= 5; id++) back->add(id, cases.keys.at({cases.cipher, id}));
    check_everywhere(host::PacketOperation(PacketUse::cipher, {back}, {}), reversed(examples));
    examples.push_back({{Bytes(12), bytes_of_packet(cases.parameters())}, Status::bad_length});
    check_everywhere(cases.operation(PacketUse::cipher), examples);
}

TEST_CASE("Every MAC agrees with its plain form, and verifying notices any changed bit", "[packets]") {
    for (const Algorithm algorithm : algorithms_from(Algorithm::nia1, Algorithm::nia6)) {
        INFO(facts_of(algorithm).name);
        PacketCases cases(Algorithm::nea0, algorithm);
        const std::vector<Example> signing = cases.examples(PacketUse::sign, telling_lengths());
        check_everywhere(cases.operation(PacketUse::sign), signing);
        check_everywhere(cases.operation(PacketUse::sign),
                         cases.examples(PacketUse::sign, std::vector<std::size_t>(21, 1003)));

        std::vector<Example> verifying;
        for (const Example& example : std::span(signing).subspan(6, 20)) {
            const Example good{{example.inputs[0], example.inputs[1], example.output}};
            verifying.insert(verifying.end(), {good, {good.inputs, Status::bad_signature}});
            verifying.back().inputs[verifying.size() % 4].front() ^= 0x80;
        }
        verifying.push_back({{Bytes(3), signing[0].inputs[1], Bytes(3)}, Status::bad_signature_length});
        check_everywhere(cases.operation(PacketUse::verify), verifying);
    }
}

TEST_CASE("A cipher and a MAC together protect a packet, and a forged one is left as it was", "[packets]") {
    using enum Algorithm;
    for (const auto& [cipher, integrity] : {std::pair(nea1, nia1),
                                            {nea2, nia2},
                                            {nea3, nia3},
                                            {nea4, nia5},
                                            {nea2, nia6},
                                            {kuznyechik, nia4},
                                            {nea0, nia2},
                                            {simon_ctr, nia0}}) {
        INFO(facts_of(cipher).name << " with " << facts_of(integrity).name);
        PacketCases cases(cipher, integrity);
        const std::vector<Example> forth = cases.examples(
            PacketUse::protect, {0, 8, 24, 96, 104, 128, 168, 256, 4064, 4096, 12000, 8 * host::max_packet_size});
        std::vector<Example> back = reversed(forth);
        for (std::size_t i = 1; i + 1 < forth.size(); i++) {
            Example forged = back[i];
            (i % 2 == 0 ? forged.inputs[0].front() : forged.inputs[0].back()) ^= 1;
            if (integrity == nia0 && i % 2 == 0) continue;
            back.push_back(integrity == nia0 ? forged : Example{forged.inputs, Status::bad_mac});
        }
        back.push_back({{Bytes(3), bytes_of_packet(cases.parameters())}, Status::bad_length});
        for (const auto& [use, examples] : {std::pair(PacketUse::protect, forth), {PacketUse::unprotect, back}}) {
            check_everywhere(cases.operation(use), examples);
            check_in_place(cases.operation(use), std::span(examples).first(forth.size() - 1));
            if (use == PacketUse::unprotect)
                check_in_place(cases.operation(use), std::span(examples).subspan(forth.size()));
        }
    }
}

TEST_CASE("A bad packet fails alone, with its own status", "[packets]") {
    PacketCases cases(Algorithm::nea3, Algorithm::nia3);
    std::vector<Example> examples;
    const auto add = [&](Status status, const std::function<void(CLHSM_PACKET&)>& spoil, std::size_t size = 20) {
        CLHSM_PACKET packet = cases.parameters();
        spoil(packet);
        examples.insert(examples.end(),
                        {{{Bytes(size), bytes_of_packet(packet)}, status}, cases.example(PacketUse::protect, 80)});
    };
    add(Status::bad_parameter, [](CLHSM_PACKET& packet) { packet.bearer = 32; });
    add(Status::bad_parameter, [](CLHSM_PACKET& packet) { packet.direction = 2; });
    add(Status::bad_parameter, [](CLHSM_PACKET& packet) { packet.macBytes = 5; });
    add(Status::bad_parameter, [](CLHSM_PACKET& packet) { packet.extraIv[5] = 1; });
    add(Status::bad_parameter, [](CLHSM_PACKET& packet) { packet.reserved[5] = 1; });
    add(Status::bad_length, [](CLHSM_PACKET& packet) { packet.bits = 168; });
    add(Status::bad_length, [](CLHSM_PACKET& packet) { packet.bits = UINT32_MAX; });
    add(Status::bad_length, [](CLHSM_PACKET& packet) { packet.bits = 159; });
    add(Status::bad_length, [](CLHSM_PACKET& packet) { packet.headerBytes = 21; });
    add(
        Status::bad_length, [](CLHSM_PACKET& /*packet*/) {}, host::max_packet_size + 1);
    add(Status::unknown_key, [](CLHSM_PACKET& packet) { packet.hCipherKey += 65536; });
    add(Status::unknown_key, [](CLHSM_PACKET& packet) { packet.hIntegrityKey = 0; });
    examples.push_back({{Bytes(20), Bytes(39)}, Status::bad_parameter});
    check_everywhere(cases.operation(PacketUse::protect), examples);
}

TEST_CASE("Short AES packets get the same results and refusals in slots of one size or of their own", "[packets]") {
    for (const Algorithm algorithm : {Algorithm::nea2, Algorithm::nea5}) {
        INFO(facts_of(algorithm).name);
        PacketCases cases(algorithm, Algorithm::nia0);
        const host::PacketOperation operation(PacketUse::cipher, {cases.cipher_ring, 3}, {});
        const auto ordinary = [&](std::size_t size) {
            CLHSM_PACKET packet = packet_in(cases.example(PacketUse::cipher, 8 * size));
            std::fill_n(packet.extraIv, 6, 0);
            const Bytes data = reference::random_bytes(cases.random, size + (packet.bits != 0 ? size % 2 : 0));
            const Bytes result =
                plain::apply(mechanism_for(algorithm), cases.keys.at({algorithm, packet.hCipherKey}), packet, data);
            if (packet.hCipherKey == 3) packet.hCipherKey = 0;
            return Example{{data, bytes_of_packet(packet)}, Status::ok, result};
        };
        const auto spoilt = [&](Status status, const std::function<void(CLHSM_PACKET&)>& spoil) {
            CLHSM_PACKET packet = packet_in(ordinary(20));
            spoil(packet);
            return Example{{Bytes(20), bytes_of_packet(packet)}, status};
        };
        std::vector<Example> examples;
        for (std::size_t size = 0; size < 200; size++) examples.push_back(ordinary(size));
        // After one of these, the next 64 packets take the general way.
        for (const Example& other :
             {ordinary(4200), cases.example(PacketUse::cipher, 160), cases.example(PacketUse::cipher, 157),
              spoilt(Status::bad_parameter, [](CLHSM_PACKET& packet) { packet.bearer = 32; }),
              spoilt(Status::bad_parameter, [](CLHSM_PACKET& packet) { packet.direction = 2; }),
              spoilt(Status::bad_parameter, [](CLHSM_PACKET& packet) { packet.reserved[5] = 1; }),
              spoilt(Status::bad_length, [](CLHSM_PACKET& packet) { packet.bits = 168; }),
              spoilt(Status::bad_length, [](CLHSM_PACKET& packet) { packet.headerBytes = 21; }),
              spoilt(Status::unknown_key, [](CLHSM_PACKET& packet) { packet.hCipherKey = 65537; }),
              Example{{Bytes(host::max_packet_size + 1), bytes_of_packet({})}, Status::bad_length}}) {
            examples.push_back(other);
            for (int more = 0; more < 70; more++) examples.push_back(ordinary(20));
        }
        const InPlace own_sizes(operation, examples, examples.size());
        host_backend().backend->run(own_sizes.batch);
        CHECK(own_sizes.wrong() == 0);

        // A result's slot is shorter than its data's, and a few lengths are past both.
        examples = {};
        constexpr std::size_t stride = 101;
        Bytes data, parameters;
        std::vector<std::uint32_t> sizes;
        for (std::size_t item = 0; item < 700; item++) {
            examples.push_back(ordinary(item % 100 == 99 ? 100 + item / 100 % 2 * 2 : item % 98));
            append(data, examples.back().inputs[0]);
            data.resize((item + 1) * stride);
            append(parameters, examples.back().inputs[1]);
            sizes.push_back(static_cast<std::uint32_t>(examples.back().inputs[0].size()));
        }
        Bytes results(examples.size() * 99, 0xa5);
        Bytes expected = results;
        std::vector<std::uint32_t> statuses(examples.size(), 99);
        host_backend().backend->run({&operation,
                                     examples.size(),
                                     {{{{data, stride}, sizes.data()}, {{parameters, sizeof(CLHSM_PACKET)}}}},
                                     {{results, 99}},
                                     statuses.data()});
        for (std::size_t item = 0; item < examples.size(); item++) {
            const Status status = sizes[item] > stride ? Status::outside_buffer
                                  : sizes[item] > 99   ? Status::output_too_small
                                                       : Status::ok;
            CHECK(statuses[item] == static_cast<std::uint32_t>(status));
            if (status == Status::ok) std::ranges::copy(examples[item].output, &expected[item * 99]);
        }
        CHECK(results == expected);
    }
}

TEST_CASE("Thousands of keys mix in a batch of many chunks, and a replaced key is never used again", "[packets]") {
    PacketCases cases(Algorithm::nea2, Algorithm::nia0, 300);
    const host::PacketOperation operation = cases.operation(PacketUse::cipher);
    // First a device's table fills, then its slots get other keys, and then it has to grow.
    for (const std::uint64_t last_new_key : {0U, 200U, 5000U}) {
        for (std::uint64_t id = 1; id <= last_new_key; id++) cases.set_keys(id);
        std::vector<std::size_t> lengths(1009);
        std::generate(lengths.begin(), lengths.end(),
                      [&] { return 1 + cases.random() % (cases.random() % 50 == 0 ? 72000 : 900); });
        const std::vector<Example> examples = cases.examples(PacketUse::cipher, lengths);
        for (const TestBackend& target : all_backends())
            check_on(target, operation, examples, target.backend->kind() == "gpu" ? 500000 : 1500);
    }
}

TEST_CASE("Packets in pinned memory go to a device from where they lie", "[packets]") {
    PacketCases cases(Algorithm::nea1, Algorithm::nia1);
    const host::PacketOperation operation = cases.operation(PacketUse::protect);
    const std::vector<Example> examples = cases.examples(PacketUse::protect, {12000, 808, 1000, 4000, 2008});
    for (const TestBackend& target : all_backends()) {
        auto* device = dynamic_cast<host::OpenClBackend*>(target.backend.get());
        if (device == nullptr) continue;
        const InPlace packets(operation, examples, device->kind() == "gpu" ? 100000 : 300,
                              [&](std::size_t size) { return device->allocate_pinned(size); });
        device->run(packets.batch);
        CHECK(packets.wrong() == 0);
    }
}

TEST_CASE("3GPP's and Intel's packet vectors come out right", "[published-packets]") {
    const std::filesystem::path folder(environment("CLHSM_TEST_VECTORS"));
    std::ifstream older(folder / "3gpp-nea-nia.json");
    std::ifstream newer(folder / "3gpp-256-bit.json");
    if (!older || !newer) SKIP_TEST("CLHSM_TEST_VECTORS does not name a folder with the NEA and NIA vectors");
    nlohmann::json sets = nlohmann::json::parse(older);
    sets.update(nlohmann::json::parse(newer));
    REQUIRE(sets.size() == 12);
    for (const auto& set : sets.items()) {
        INFO(set.key());
        const bool signs = set.key()[1] == 'I';
        const auto ring = std::make_shared<host::KeyRing>(
            host::algorithm_named((signs ? "nia" : "nea") + set.key().substr(3)).value());
        std::vector<Example> examples;
        for (const nlohmann::json& vector : set.value()) {
            const auto field = [&](const char* name) { return hex(vector.at(name).get<std::string>()); };
            CLHSM_PACKET packet{};
            ring->add(packet.hCipherKey = packet.hIntegrityKey = examples.size() + 1, field("key"));
            const bool has_iv = vector.contains("iv");
            Bytes output = field(!has_iv ? "output" : signs ? "tag" : "ct");
            if (has_iv) {
                const Bytes iv = field("iv");
                packet.macBytes = iv[0] >> 3;
                packet.bearer = iv[1] >> 1;
                packet.direction = iv[1] & 1;
                std::copy_n(&iv[2], 6, packet.extraIv);
                for (std::size_t i = 8; i < 12; i++) packet.count = packet.count << 8 | iv[i];
            } else {
                packet.count = vector.at("count");
                packet.bits = vector.at("bits");
                packet.bearer = vector.at("bearer");
                packet.direction = vector.at("direction");
                if (!signs) output.resize((packet.bits + 7) / 8);
                if (!signs) output.back() &= host::last_byte_mask(packet.bits);
            }
            examples.push_back({{field(has_iv ? "msg" : "input"), bytes_of_packet(packet)}, Status::ok, output});
        }
        check_everywhere(signs ? host::PacketOperation(PacketUse::sign, {}, {ring})
                               : host::PacketOperation(PacketUse::cipher, {ring}, {}),
                         examples);
    }
}

} // namespace clhsm::test
