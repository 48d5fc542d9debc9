// The description of an operation that has kernels. The back ends, the scheduler, the self-tests and the checks for
// side channels work from this alone.
#pragma once

#include "host/core/batch.h"
#include "host/core/kernel.h"
#include "host/threads/clock.h"

namespace clhsm::host {

// One of an operation's inputs.
struct Column {
    bool is_secret = false;      // its copies are wiped, and no branch or address may depend on it
    std::size_t random_size = 0; // so many fresh bytes are drawn for each item, if the caller gives none
    std::size_t usual_size = 0;  // where that can be kilobytes
};

template <std::size_t count>
inline constexpr std::array<Column, count> public_columns{};

struct Stage {
    const Kernel* kernel = nullptr;
    bool shares_inversion = false; // a work-item takes many groups of items
    std::uint32_t variant = 0;
    // It runs again, with the stages after it, while any item is pending. Its lanes are slots, and not items.
    bool repeats = false;
};

// FIPS 204 appendix C lets signing give up after 814 attempts, which it needs with a chance of 2^-256.
constexpr std::size_t most_rounds = 814;

// How items reach the kernels. Each back end has a runner for each format.
enum class ChunkFormat {
    columns, // opencl/base/stage.h
    packets, // opencl/base/packets.h
};

template <class T>
struct ByFormat {
    T columns;
    T packets;

    const T& operator[](ChunkFormat format) const { return format == ChunkFormat::columns ? columns : packets; }
};

// Rough costs of one usual item. The scheduler starts from these, and corrects them by measuring.
struct Costs {
    static constexpr Seconds usual_packing_time{100e-9};

    Seconds openssl_time{50e-6};
    Seconds packing_time = usual_packing_time; // that the host spends on an item that a device does
    // A group of wide lanes takes as long as so many items in OpenSSL. It is high where the processor has instructions
    // for the work, as for AES.
    double group_in_items = 1.8;
    bool occupies_feeders = false; // each thread that feeds a device needs a whole core, whatever the rate
};

// A sparse key is all zeros but for a bit or two, and the same every time.
enum class Keys { random, sparse };

struct KnownAnswers;

// There is one constant of this type for each operation, whatever its key.
struct Pipeline {
    static constexpr std::size_t whole_key = SIZE_MAX;

    std::string_view name{};
    std::span<const Stage> stages{};
    ChunkFormat format = ChunkFormat::columns;
    std::span<const Column> columns = public_columns<1>;
    std::size_t usual_output_size = 32; // a user name, or a coordinate

    std::size_t key_size = 0;        // if that is more than CLHSM_KEY_WORDS
    std::size_t public_key_size = 0; // the bytes at the key's start that are no secret
    std::size_t tile_rows = 0;       // words of scratch for each item, beyond the rows that all pipelines have
    std::span<const std::uint32_t> (*table)() = nullptr;
    // Does the same work sooner, given what make_key_table has made of the first column.
    const Pipeline* with_key_table = nullptr;
    // Some builds spread a chunk of one item over their lanes, so a lone call may be quicker there than in OpenSSL.
    bool spreads_lone_item = false;
    // Its worker has no OpenSSL to call, and runs the host's kernels on one item.
    bool worker_runs_kernels = false;

    Costs costs{};

    // Published examples, with refusals among them. No back end gets the operation until it has given their results.
    KnownAnswers (*known)(const Pipeline& self) = nullptr;
    // A new key, and at least so many new items with the results that the operation's worker gives.
    KnownAnswers (*fresh)(const Pipeline& self, std::size_t count, Keys keys) = nullptr;

    KnownAnswers known_answers() const;
    KnownAnswers fresh_examples(std::size_t count, Keys keys = Keys::random) const;

    // Whether its items take kilobytes of scratch, so that few fit in a chunk.
    bool is_bulky() const { return tile_rows != 0; }
    bool has_secrets() const {
        return public_key_size != whole_key || std::ranges::any_of(columns, &Column::is_secret);
    }
    // Of its inputs and its output.
    std::size_t usual_item_size() const {
        std::size_t size = usual_output_size;
        for (const Column& column : columns) size += column.usual_size;
        return size;
    }
};

} // namespace clhsm::host
