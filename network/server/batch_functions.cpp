// One part of a client's batch.
#include "network/server/functions.h"
#include "pkcs11/batch_arguments.h"

namespace clhsm::server {
namespace {

constexpr std::size_t number_size = sizeof(std::uint32_t);

// A request's columns, as the batch interface takes them.
class Columns {
public:
    Columns(const Request& request, const ClientLimits& limits) : count_(request.count()), offsets_(pkcs11::last_role) {
        require_form(request.columns_size() <= static_cast<int>(pkcs11::last_role), "the batch has too many columns");
        for (const v1::Column& wire : request.columns()) {
            columns_.push_back(
                {wire.role(), start_of(wire.data()), wire.data().size(), wire.length(), nullptr, nullptr});
            if (request.function() == v1::BATCH) lay_out(wire, limits);
        }
    }

    std::span<const CLHSM_COLUMN> all() const { return columns_; }

    void send_results(std::span<const std::uint32_t> statuses, Reply& reply) const {
        if (lengths_.empty()) return;
        reply.set_lengths(lengths_.data(), number_size * count_);
        std::string& data = *reply.mutable_data();
        data.resize(results_.size());
        std::size_t end = 0;
        for (std::size_t item = 0; item < count_; item++) {
            ByteView room;
            if (statuses[item] != CKR_OK || !slots_.find(item, nullptr, room)) continue;
            end += text_of(room).copy(&data[end], lengths_[item]);
        }
        data.resize(end);
    }

private:
    void lay_out(const v1::Column& wire, const ClientLimits& limits) {
        CLHSM_COLUMN& column = columns_.back();
        std::size_t size = count_ * wire.length();
        if (!wire.lengths().empty()) {
            require_form(wire.lengths().size() == number_size * count_, "a column has the wrong number of lengths");
            std::vector<std::uint64_t>& offsets = offsets_[columns_.size() - 1];
            offsets.resize(count_ + 1);
            for (std::size_t item = 0; item < count_; item++) {
                std::uint32_t length = 0;
                std::memcpy(&length, &wire.lengths()[number_size * item], number_size);
                offsets[item + 1] = offsets[item] + length;
            }
            size = offsets.back();
            column.pOffsets = offsets.data();
        }
        if (wire.role() != CLHSM_COLUMN_RESULT)
            return require_form(size == wire.data().size(), "a column's lengths do not add up to its data");

        require_form(size <= limits.message_size(), "the results would be longer than a message");
        require_form(!std::exchange(has_result_, true), "two columns have the same role");
        results_.resize(size);
        lengths_.resize(count_);
        column = {wire.role(), results_.data(), size, wire.length(), column.pOffsets, lengths_.data()};
        slots_ = {results_, wire.length(), column.pOffsets};
    }

    std::size_t count_;
    std::vector<CLHSM_COLUMN> columns_;
    std::vector<std::vector<std::uint64_t>> offsets_;
    bool has_result_ = false;
    Secret results_;
    std::vector<std::uint32_t> lengths_;
    host::Slots<const std::uint8_t> slots_;
};

} // namespace

CK_RV serve_batch(emulator::Hsm& hsm, CK_SESSION_HANDLE session, const ClientLimits& limits, const Request& request,
                  Reply& reply) {
    const bool has_items = request.function() == v1::BATCH;
    require_form(!has_items || request.count() <= limits.message_size() / (2 * number_size),
                 "the statuses would be longer than a message");
    const Columns columns(request, limits);
    std::vector<std::uint32_t> statuses(has_items ? request.count() : 0);
    const CLHSM_BATCH batch{sizeof batch,         request.flags(), nullptr,
                            request.object(),     request.count(), columns.all().data(),
                            columns.all().size(), statuses.data(), request.batch_flags()};
    const embedded::Context context{hsm, dialect_of(request)};
    const embedded::BatchArgument given{pkcs11::read_request(&batch), mechanism_of(request)};
    if (request.function() == v1::WARM_UP) return embedded::warm_up(context, session, given);
    if (request.function() == v1::GET_DEVICE) {
        reply.set_data(embedded::describe_devices(context, session, given));
        return CKR_OK;
    }
    const CK_RV code = embedded::run_batch(context, session, given);
    if (code != CKR_OK || statuses.empty()) return code;
    reply.set_statuses(statuses.data(), number_size * statuses.size());
    columns.send_results(statuses, reply);
    return code;
}

} // namespace clhsm::server
