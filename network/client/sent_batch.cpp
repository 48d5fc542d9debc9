#include "network/client/sent_batch.h"

#include "pkcs11/batch_arguments.h"

namespace clhsm::remote {
namespace {

// Enough to keep a GPU at work while other parts travel, and few enough to repeat quickly after a failover.
constexpr std::size_t lanes = 12;
constexpr std::size_t least_part_items = 4096;
constexpr std::size_t most_part_items = 32768;
constexpr std::size_t usual_part_size = std::size_t{3} << 20;

constexpr std::size_t number_size = sizeof(std::uint32_t);

std::uint32_t number_in(const std::string& packed, std::size_t place) {
    std::uint32_t number = 0;
    std::memcpy(&number, &packed[number_size * place], number_size);
    return number;
}

} // namespace

SentBatch::SentBatch(Client& client, std::shared_ptr<RemoteSession> session, const CLHSM_BATCH& given)
    : client_(client),
      session_(std::move(session)),
      given_(given),
      purpose_{given.operation, SentMechanism(pkcs11::required(given.pMechanism)), given.hKey, "batch"},
      part_items_(std::clamp(given.ulItemCount / lanes + 1, least_part_items, most_part_items)),
      most_data_(client.most_data()) {
    columns_.reserve(pkcs11::last_role);
    for (const CLHSM_COLUMN& column : pkcs11::checked_columns(given)) {
        columns_.push_back(
            {column.role, {pkcs11::column_bytes(column), column.ulStride, column.pOffsets}, column.pLengths});
        if (column.role == CLHSM_COLUMN_RESULT) result_ = &columns_.back();
        purpose_.columns += static_cast<char>(column.role);
    }
}

Request SentBatch::outline(v1::Function function) const {
    Request request;
    request.set_function(function);
    request.set_batch_flags(given_.flags);
    for (const Column& column : columns_) request.add_columns()->set_role(column.role);
    return request;
}

// Settles the items that cannot be sent. Even an empty batch has one part, for the server to judge.
bool SentBatch::cut(Part& part) {
    const std::lock_guard lock(mutex_);
    if (failure_ || (std::exchange(has_begun_, true) && next_ == given_.ulItemCount)) return false;
    emulator::require(!session_ || !session_->completions.is_closed(), CKR_SESSION_CLOSED, "the session was closed");
    part.items.clear();
    part.sizes = {};
    for (std::size_t total = 0; next_ < given_.ulItemCount && part.items.size() < part_items_; next_++) {
        std::array<std::size_t, CLHSM_COLUMN_PACKET> sizes; // NOLINT(*-member-init): this runs for each item
        std::size_t size = 0;
        CK_RV status = CKR_OK;
        for (std::size_t i = 0; i < columns_.size(); i++) {
            ByteSpan found;
            if (!columns_[i].find(next_, found)) status = CKR_ARGUMENTS_BAD;
            sizes[i] = &columns_[i] == result_ ? std::min(found.size(), most_data_ / 2) : found.size();
            size += std::min(sizes[i], most_data_) + number_size;
        }
        if (status == CKR_OK && size > most_data_) status = length_code(static_cast<Use>(purpose_.use));
        if (status != CKR_OK) {
            given_.pStatuses[next_] = static_cast<std::uint32_t>(status);
            if (result_ != nullptr) result_->lengths[next_] = 0;
            continue;
        }
        if (total != 0 && total + size > std::min(usual_part_size, most_data_)) break;
        total += size;
        for (std::size_t i = 0; i < columns_.size(); i++) part.sizes[i] += sizes[i];
        part.items.push_back(static_cast<std::uint32_t>(next_));
    }
    return true;
}

Request SentBatch::pack(const Part& part) const {
    Request request = outline(v1::BATCH);
    request.set_count(part.items.size());
    std::vector<std::uint32_t> lengths(part.items.size());
    for (std::size_t i = 0; i < columns_.size() && !lengths.empty(); i++) {
        const Column& column = columns_[i];
        v1::Column& wire = *request.mutable_columns(static_cast<int>(i));
        const bool is_input = &column != result_;
        std::string& data = *wire.mutable_data();
        if (is_input) data.reserve(part.sizes[i]);
        ByteSpan run; // of items that lie end to end, and are copied in one piece
        for (std::size_t place = 0; place < lengths.size(); place++) {
            ByteSpan found;
            column.find(part.items[place], found);
            lengths[place] =
                static_cast<std::uint32_t>(is_input ? found.size() : std::min(found.size(), most_data_ / 2));
            if (!is_input) continue;
            if (found.data() != run.data() + run.size()) data += text_of(std::exchange(run, found.first(0)));
            run = {run.data(), run.size() + found.size()};
        }
        data += text_of(run);
        if (std::equal(lengths.begin() + 1, lengths.end(), lengths.begin())) {
            wire.set_length(lengths.front());
        } else {
            wire.set_lengths(lengths.data(), number_size * lengths.size());
        }
    }
    return request;
}

void SentBatch::unpack(const Part& part, const Reply& reply) const {
    if (reply.code() != CKR_OK) throw emulator::Error(reply.code(), reply.reason());
    const auto require_sound = [](bool is_sound) {
        emulator::require(is_sound, CKR_DEVICE_ERROR, "the server's answer does not fit the batch");
    };
    const std::size_t size = number_size * part.items.size();
    require_sound(reply.statuses().size() == size && (result_ == nullptr || reply.lengths().size() == size));
    ByteView results = bytes_of(reply.data());
    for (std::size_t place = 0; place < part.items.size(); place++) {
        const std::size_t item = part.items[place];
        given_.pStatuses[item] = number_in(reply.statuses(), place);
        if (result_ == nullptr) continue;
        const std::size_t length = result_->lengths[item] = number_in(reply.lengths(), place);
        if (given_.pStatuses[item] != CKR_OK) continue;
        ByteSpan room;
        require_sound(result_->find(item, room) && length <= room.size() && length <= results.size());
        std::copy_n(results.begin(), length, room.begin());
        results = results.subspan(length);
    }
}

void SentBatch::send_parts() noexcept try {
    for (Part part; cut(part);) {
        const CallTimer timer;
        Request request = pack(part);
        unpack(part, client_.operate(session_.get(), purpose_, request));
    }
} catch (const std::exception&) {
    const std::lock_guard lock(mutex_);
    if (!failure_) failure_ = std::current_exception();
}

void SentBatch::run() {
    pkcs11::array_of(given_.pStatuses, given_.ulItemCount);
    std::size_t size = 0;
    for (const Column& column : columns_) size += std::min(column.slots.buffer.size(), lanes * usual_part_size);
    const std::size_t more_parts = std::max(given_.ulItemCount / (part_items_ + 1), size / usual_part_size);
    std::vector<std::jthread> helpers;
    try {
        while (helpers.size() < std::min({more_parts, lanes - 1, given_.ulItemCount / 2})) {
            const BlockedSignals blocked;
            helpers.emplace_back([this] { send_parts(); });
        }
    } catch (const std::system_error&) { // it then goes on fewer connections
    }
    send_parts();
    helpers.clear();
    if (failure_) std::rethrow_exception(failure_);
}

} // namespace clhsm::remote
