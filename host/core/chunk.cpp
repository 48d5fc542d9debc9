#include "host/core/chunk.h"

#include "host/core/tally.h"
#include "host/crypto/library.h"
#include "host/error.h"
#include "opencl/base/contract.h"
#include "opencl/lattice/contract.h"

#include <bit>
#include <utility>

namespace clhsm::host {
namespace {

constexpr std::size_t place_size = 2 * sizeof(std::uint32_t);

} // namespace

Status status_of_verdict(std::uint32_t verdict) {
    switch (verdict) {
    case CLHSM_VERDICT_OK: return Status::ok;
    case CLHSM_VERDICT_BAD_POINT: return Status::bad_point;
    case CLHSM_VERDICT_BAD_MAC: return Status::bad_mac;
    case CLHSM_VERDICT_BAD_SIGNATURE: return Status::bad_signature;
    case CLHSM_VERDICT_BAD_KEY: return Status::bad_key;
    case CLHSM_VERDICT_FAULT: throw WrongAnswer("a signature has failed its check, and is withheld");
    default: throw DeviceError("the device gave no verdict for an item");
    }
}

ChunkLayout::ChunkLayout(std::size_t item_limit, const Pipeline& pipeline) : items(item_limit) {
    const std::size_t columns = pipeline.columns.size();
    const auto next = [&](std::size_t bytes) {
        return Part{std::exchange(block_size, block_size + round_up(bytes, 64)), bytes};
    };
    const auto room_for = [&](std::size_t usual) { return std::max(items * usual, max_item_bytes); };
    constexpr std::size_t word = sizeof(std::uint32_t);
    constexpr std::size_t small_key_size = CLHSM_KEY_WORDS * word;
    output = next(room_for(pipeline.usual_output_size));
    verdicts = next((items + 1) * word); // the last is the kernels' own
    key = next(std::max(small_key_size, pipeline.key_size));
    places = next(items * (columns + 1) * place_size);

    // Room for at least three columns of uncompressed points and a coordinate coming back, or for one item of the
    // largest size. Most pipelines thus need the same memory.
    const std::size_t roomy_columns = std::max<std::size_t>(columns, 3);
    const std::size_t small_block_size = round_up(small_key_size + items * ((roomy_columns + 1) * place_size + word) +
                                                      roomy_columns * room_for(66) + room_for(32),
                                                  64) +
                                         5 * std::size_t{64};
    std::size_t input_size = 0;
    for (std::size_t column = 0; column < columns; column++) {
        regions.at(column) = {input_size, pipeline.is_bulky() ? room_for(pipeline.columns[column].usual_size)
                                                              : (small_block_size - block_size) / columns};
        input_size += regions[column].size;
    }
    input = next(input_size);
    if (!pipeline.is_bulky()) block_size = small_block_size;
    scratch_size = word * (round_up(items, CLHSM_ROW_ALIGNMENT) * CLHSM_SCRATCH_ROWS +
                           round_up(items, CLHSM_TILE_ITEMS) * pipeline.tile_rows);
}

// Bulky items get twice the bytes, since a GPU needs thousands of them at once.
std::size_t ChunkLayout::items_for(const Pipeline& pipeline, std::size_t usual) {
    if (!pipeline.is_bulky()) return usual;
    const std::size_t by_block = usual * 512 / pipeline.usual_item_size();
    return std::clamp(std::min(by_block, usual * 1024 / pipeline.tile_rows), std::min<std::size_t>(usual, 2), usual);
}

Chunk::Chunk(const Batch& batch, const ChunkLayout& layout, std::uint8_t* memory, Destinations& destinations)
    : batch_(batch),
      layout_(layout),
      memory_(memory),
      columns_(batch.operation->columns().size()),
      items_(destinations),
      described_(batch.operation->columns()) {
    items_.clear();
    items_.reserve(std::min(layout.items, batch.count + 1));
    const Secret key = batch.operation->kernel_key();
    if (key.size() > layout.key.size) throw std::logic_error("a key does not fit its pipeline");
    has_secret_ = !key.empty() || std::ranges::any_of(described_, &Column::is_secret);
    static_assert(std::endian::native == std::endian::little);
    std::fill_n(std::copy(key.begin(), key.end(), part(layout.key)), layout.key.size - key.size(), 0);
}

Chunk::~Chunk() {
    wipe(part(layout_.key), layout_.key.size);
    wipe(part(layout_.output), peak_output_size_);
    wipe(part(layout_.input), peak_secret_input_size_);
}

bool Chunk::fill(Supply& supply, std::size_t most) {
    do {
        if (is_drained()) {
            const bool has_more = supply.claim(most, claimed_);
            next_ = claimed_.begin;
            if (!has_more) return false;
        }
        pack();
    } while (items_.empty());
    // A kernel that silently fails to run must not leave the previous chunk's verdicts standing.
    std::fill_n(part(layout_.verdicts), layout_.verdicts.size, 0);
    peak_output_size_ = std::max(peak_output_size_, output_size_);
    for (std::size_t column = 0; column < columns_; column++) {
        if (described_[column].is_secret)
            peak_secret_input_size_ = std::max(peak_secret_input_size_, regions_[column].start + regions_[column].used);
    }
    return true;
}

void Chunk::pack() {
    items_.clear();
    has_decoy_ = false;
    output_size_ = 0;
    for (std::size_t column = 0; column < columns_; column++) {
        const InputColumn& input = batch_.inputs[column];
        regions_[column] = {layout_.regions[column].offset, 0, {}, input.slots.repeats, input.is_random};
    }

    auto* places = part<std::uint32_t>(layout_.places);
    const auto add_place = [&](std::size_t offset, std::size_t size) {
        *places++ = static_cast<std::uint32_t>(offset);
        *places++ = static_cast<std::uint32_t>(size);
    };
    AdmittedItem item;
    for (; next_ < claimed_.end; next_++) {
        if (!admit_item(batch_, columns_, next_, item)) continue;
        if (!has_room_for(item)) {
            if (items_.empty()) throw std::logic_error("an operation admitted an item that no chunk can hold");
            return;
        }
        Destination& destination = items_.emplace_back();
        destination.index = next_;
        destination.output = {item.output.data(), item.output.size()};
        add_place(output_size_, item.output.size());
        output_size_ += item.output.size();
        for (std::size_t column = 0; column < columns_; column++)
            add_place(place(regions_[column], item.inputs[column]), item.inputs[column].size());
    }
}

// Gives an item's bytes their offset in the input.
[[gnu::always_inline]] inline std::size_t Chunk::place(Region& region, ByteView bytes) {
    if (region.repeats) [[unlikely]] {
        if (!region.is_random) {
            region.pending = bytes;
            region.used = bytes.size();
            return region.start;
        }
    } else if (region.pending.data() + region.pending.size() == bytes.data()) {
        region.pending = {region.pending.data(), region.pending.size() + bytes.size()};
    } else {
        flush(region);
        region.pending = bytes;
    }
    return region.start + std::exchange(region.used, region.used + bytes.size());
}

inline bool Chunk::has_room_for(const AdmittedItem& item) const {
    for (std::size_t column = 0; column < columns_; column++) {
        if (regions_[column].used + item.inputs[column].size() > layout_.regions[column].size) return false;
    }
    return items_.size() < layout_.items && output_size_ + item.output.size() <= layout_.output.size;
}

void Chunk::flush(Region& region) {
    std::copy(region.pending.begin(), region.pending.end(),
              part(layout_.input) + region.start + region.used - region.pending.size());
    region.pending = {};
}

Chunk::Piece Chunk::input_in_place(std::size_t column) const {
    const Region& region = regions_.at(column);
    return {region.start, region.pending.size() == region.used ? region.pending : ByteView()};
}

Chunk::Piece Chunk::stage(std::size_t column) {
    Region& region = regions_.at(column);
    const ByteSpan bytes(part(layout_.input) + region.start, region.used);
    if (region.is_random) fill_random(bytes);
    flush(region);
    region.is_staged = true;
    return {region.start, bytes};
}

std::uint32_t* Chunk::places_at(std::size_t position) const {
    return part<std::uint32_t>(layout_.places) + position * (columns_ + 1) * 2;
}

bool Chunk::add_decoy(std::size_t position) {
    if (items_.size() == layout_.items) return false;
    const Inputs whole = inputs_at(position);
    for (std::size_t column = 0; column < columns_; column++) {
        if (whole[column].empty()) continue;
        Inputs cut = whole;
        cut[column] = whole[column].first(whole[column].size() - 1);
        const Admission admission = batch_.operation->admit(cut);
        if (admission.status != Status::ok || output_size_ + admission.output_size > layout_.output.size) continue;

        std::uint32_t* places = places_at(items_.size());
        std::copy(places_at(position), places_at(position + 1), places);
        places[0] = static_cast<std::uint32_t>(output_size_);
        places[1] = static_cast<std::uint32_t>(admission.output_size);
        places[2 * column + 3]--;
        items_.push_back({items_[position].index, {}});
        output_size_ += admission.output_size;
        peak_output_size_ = std::max(peak_output_size_, output_size_);
        return has_decoy_ = true;
    }
    return false;
}

Inputs Chunk::inputs_at(std::size_t position) const {
    Inputs inputs;
    const std::size_t index = items_.at(position).index;
    for (std::size_t column = 0; column < columns_; column++) {
        const std::uint32_t* place = places_at(position) + 2 * (column + 1);
        if (regions_[column].is_staged) {
            inputs[column] = {part(layout_.input) + place[0], place[1]};
        } else if (!batch_.inputs[column].slots.find(index, place + 1, inputs[column])) {
            throw std::logic_error("a batch was changed while it ran");
        }
    }
    return inputs;
}

Status Chunk::status_at(std::size_t position) const {
    return status_of_verdict(part<std::uint32_t>(layout_.verdicts)[position]);
}

ByteSpan Chunk::output_at(std::size_t position) const {
    return {part(layout_.output) + places_at(position)[0], places_at(position)[1]};
}

bool Chunk::has_pending() const {
    const auto* verdicts = part<std::uint32_t>(layout_.verdicts);
    return std::find(verdicts, verdicts + count(), CLHSM_VERDICT_PENDING) != verdicts + count();
}

void Chunk::deliver() const {
    const auto* verdict = part<std::uint32_t>(layout_.verdicts);
    const std::uint8_t* result = part(layout_.output);
    const std::size_t count = items_.size() - (has_decoy_ ? 1 : 0);
    std::size_t good = 0;
    std::size_t bad_macs = 0;
    for (const Destination& item : std::span(items_).first(count)) {
        const Status status = status_of_verdict(*verdict++);
        const std::size_t size = status == Status::ok ? item.output.size() : 0;
        std::copy_n(result, size, item.output.begin());
        result += item.output.size();
        batch_.settle(item.index, status, size);
        good += status == Status::ok ? 1 : 0;
        bad_macs += status == Status::bad_mac ? 1 : 0;
    }
    if (batch_.tally != nullptr) batch_.tally->add(count, good, bad_macs);
}

} // namespace clhsm::host
