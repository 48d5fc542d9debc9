#include "host/scheduling/gathered_batch.h"

#include "host/crypto/library.h"

namespace clhsm::host {

GatheredBatch::GatheredBatch(std::span<const Batch* const> batches) {
    const Operation& operation = *batches.front()->operation;
    const std::size_t columns = operation.columns().size();
    std::size_t count = 0;
    for (const Batch* batch : batches) {
        if (!can_gather(operation, *batch->operation)) throw std::logic_error("those batches cannot go together");
        count += batch->count;
    }
    origins_.reserve(count);

    AdmittedItem item;
    for (const Batch* batch : batches) {
        const std::size_t first = origins_.size();
        for (std::size_t index = 0; index < batch->count; index++) {
            if (!admit_item(*batch, columns, index, item)) continue;
            for (std::size_t column = 0; column < columns; column++) {
                Buffer& input = inputs_[column];
                if (origins_.empty())
                    input.bytes.reserve(count * std::min<std::size_t>(item.inputs[column].size(), 128));
                append(input.bytes, item.inputs[column]);
                input.offsets.push_back(input.bytes.size());
            }
            origins_.push_back({batch, index, item.output});
            output_.offsets.push_back(output_.offsets.back() + item.output.size());
        }
        for (std::size_t column = 0; column < columns; column++) {
            Buffer& input = inputs_[column];
            if (batch->inputs[column].is_random) fill_random(ByteSpan(input.bytes).subspan(input.offsets[first]));
        }
    }
    output_.bytes.resize(output_.offsets.back());
    statuses_.resize(origins_.size());

    batch_ = {&operation, origins_.size(), {}, {{output_.bytes, 0, output_.offsets.data()}}, statuses_.data()};
    for (std::size_t column = 0; column < columns; column++)
        batch_.inputs[column].slots = {inputs_[column].bytes, 0, inputs_[column].offsets.data()};
}

void GatheredBatch::scatter() const {
    for (std::size_t item = 0; item < origins_.size(); item++) {
        const Origin& origin = origins_[item];
        const auto status = static_cast<Status>(statuses_[item]);
        const std::size_t size = status == Status::ok ? origin.output.size() : 0;
        std::copy_n(output_.bytes.data() + output_.offsets[item], size, origin.output.begin());
        origin.batch->settle(origin.index, status, size);
    }
}

} // namespace clhsm::host
