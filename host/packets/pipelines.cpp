#include "host/packets/pipelines.h"

#include "host/core/examples.h"
#include "host/core/supply.h"
#include "host/crypto/library.h"
#include "host/error.h"
#include "host/packets/published.h"
#include "support/handles.h"
#include "support/text.h"

namespace clhsm::host {
namespace {

constexpr std::size_t cipher_count = static_cast<std::size_t>(Algorithm::nia0);
constexpr std::size_t pair_count = cipher_count * (algorithm_count - cipher_count);

constexpr std::array<Algorithm, 2> pair_at(std::size_t index) {
    return {static_cast<Algorithm>(index % cipher_count), static_cast<Algorithm>(cipher_count + index / cipher_count)};
}

struct PacketPipeline : Pipeline {
    std::array<Algorithm, 2> pair{};
};

// Every ring has the published key under 1, and two more.
std::unique_ptr<PacketOperation> example_operation(std::array<Algorithm, 2> pair,
                                                   const std::function<void(ByteSpan)>& fill_key) {
    std::array<PacketOperation::Keys, 2> keys;
    for (std::size_t part = 0; part < pair.size(); part++) {
        if (is_null(pair[part])) continue;
        keys[part] = {std::make_shared<KeyRing>(pair[part]), 1};
        Bytes key = published_example(pair[part]).key;
        for (std::uint64_t id = 1; id <= 3; id++) {
            keys[part].ring->add(id, key);
            fill_key(key);
        }
    }
    const PacketUse use = is_null(pair[0])   ? PacketUse::sign
                          : is_null(pair[1]) ? PacketUse::cipher
                                             : PacketUse::protect;
    return std::make_unique<PacketOperation>(use, keys[0], keys[1]);
}

Example on_host(const Operation& operation, const Bytes& data, const PacketParameters& parameters) {
    Example example{{data, to_bytes(bytes_of_value(parameters))}};
    const Inputs inputs{example.inputs[0], example.inputs[1]};
    example.output.resize(operation.admit(inputs).output_size);
    ByteSpan room = example.output;
    example.status = operation.worker()->process(inputs, room);
    if (example.status != Status::ok) example.output.clear();
    return example;
}

// Its key, bearer, header and spare bits all follow from its number.
Example numbered_example(const PacketOperation& operation, std::uint32_t number, Bytes data) {
    PacketParameters parameters{1 + number % 3, 1 + number / 2 % 3, number * 0x9e3779b9U};
    parameters.bearer = static_cast<std::uint8_t>(number % 33);
    parameters.direction = number / 3 % 2;
    if (is_ecb(operation.cipher())) {
        data.resize(round_up(data.size(), 8));
    } else {
        parameters.header_size = data.size() > 4 ? number % 4 : 0;
        if (operation.use() != PacketUse::protect)
            parameters.bits = static_cast<std::uint32_t>(8 * data.size() - number % 8);
    }
    return on_host(operation, data, parameters);
}

void count_up(ByteSpan bytes) {
    for (std::size_t i = 0; i < bytes.size(); i++) bytes[i] = static_cast<std::uint8_t>(std::size_t{bytes[i]} * 5 + i);
}

// Published answers are short. Longer ones, and those of a pair, come from the host's kernels once those have given
// them.
KnownAnswers known_packets(const Pipeline& self) {
    const std::array<Algorithm, 2> pair = static_cast<const PacketPipeline&>(self).pair;
    std::vector<Example> examples;
    std::unique_ptr<PacketOperation> operation;
    for (const Algorithm algorithm : pair) {
        if (is_null(algorithm)) continue;
        const PublishedExample published = published_example(algorithm);
        operation = example_operation(
            {is_mac(algorithm) ? Algorithm::nea0 : algorithm, is_mac(algorithm) ? algorithm : Algorithm::nia0},
            count_up);
        examples = {on_host(*operation, published.input, published.parameters)};
        if (examples[0].output != published.output)
            throw DeviceError("the host's kernels failed their self-test for " + std::string(facts_of(algorithm).name));
    }
    if (!is_null(pair[0]) && !is_null(pair[1])) {
        operation = example_operation(pair, count_up);
        examples.clear();
    }
    std::uint32_t number = 27;
    for (const std::size_t size : {1500U, 1U, 2101U, 64U, 1499U, 1500U}) {
        Bytes data(size);
        count_up(data);
        examples.push_back(numbered_example(*operation, number++, std::move(data)));
    }
    return {std::move(operation), std::move(examples)};
}

// Items of many lengths. With sparse keys, the data is all zeros too.
KnownAnswers fresh_packets(const Pipeline& self, std::size_t count, Keys keys) {
    const auto fill_key = [&](ByteSpan bytes) {
        keys == Keys::sparse ? wipe(bytes.data(), bytes.size()) : fill_random(bytes);
    };
    std::unique_ptr<PacketOperation> operation =
        example_operation(static_cast<const PacketPipeline&>(self).pair, fill_key);
    std::vector<Example> examples;
    for (std::uint32_t number = 0; number < count; number++) {
        Bytes data(number % 128 == 127 ? 9000 : 1 + number * 37 % 600);
        fill_key(data);
        examples.push_back(numbered_example(*operation, number, std::move(data)));
    }
    return {std::move(operation), std::move(examples)};
}

class AllPipelines {
public:
    AllPipelines() {
        for (std::size_t index = 0; index < pair_count; index++) describe(index);
    }

    const Pipeline& at(std::size_t index) const { return pipelines_.at(index); }

private:
    void describe(std::size_t index) {
        Seconds time{};
        for (const Algorithm algorithm : pair_at(index)) {
            if (is_null(algorithm)) continue;
            append_item(names_[index], "+", facts_of(algorithm).name);
            stages_[index].push_back({facts_of(algorithm).kernel});
            time += facts_of(algorithm).host_time;
        }
        pipelines_[index] = {{.name = names_[index],
                              .stages = stages_[index],
                              .format = ChunkFormat::packets,
                              .columns = std::span(packet_columns).first(2),
                              .usual_output_size = usual_data_size,
                              .costs = {.openssl_time = time,
                                        .packing_time = Seconds(0.4e-6),
                                        .group_in_items = 12,
                                        .occupies_feeders = true},
                              .known = known_packets,
                              .fresh = fresh_packets},
                             pair_at(index)};
    }

    std::array<std::string, pair_count> names_;
    std::array<std::vector<Stage>, pair_count> stages_;
    std::array<PacketPipeline, pair_count> pipelines_{};
};

const AllPipelines& every_packet_pipeline() {
    static const Immortal<AllPipelines> all;
    return *all;
}

} // namespace

const Pipeline* packet_pipeline(Algorithm cipher, Algorithm integrity) {
    const std::size_t index =
        (static_cast<std::size_t>(integrity) - cipher_count) * cipher_count + static_cast<std::size_t>(cipher);
    return index != 0 ? &every_packet_pipeline().at(index) : nullptr;
}

std::vector<const Pipeline*> usual_packet_pipelines() {
    std::vector<const Pipeline*> usual;
    for (std::size_t index = 1; index < pair_count; index++) {
        if (every_packet_pipeline().at(index).stages.size() == 1) usual.push_back(&every_packet_pipeline().at(index));
    }
    usual.push_back(packet_pipeline(Algorithm::nea3, Algorithm::nia3));
    return usual;
}

} // namespace clhsm::host
