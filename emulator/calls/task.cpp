#include "emulator/calls/task.h"

#include "emulator/calls/submission.h"
#include "host/crypto/cipher.h"

namespace clhsm::emulator {
namespace {

class TaskCall final : public Call {
public:
    TaskCall(Use use, Task task, host::Engine& engine)
        : use_(use), task_(std::make_shared<const Task>(std::move(task))), engine_(engine) {
        if (task_->prehash) hasher_.emplace(*task_->prehash);
    }

    void update(ByteView part, ByteSpan /*output*/) override {
        if (hasher_) {
            hasher_->update(part);
        } else {
            require(part.size() <= host::max_held_size - gathered_.size(), length_code(use_), "the data is too long");
            append(gathered_, part);
        }
    }

    std::size_t held_size() const override { return gathered_.size(); }

    std::size_t final_size(ByteView last) const override {
        const Bytes digest(hasher_ ? hasher_->size() : 0);
        const host::InputColumns columns = bind(hasher_ ? digest : whole(last), {});
        host::Inputs inputs;
        for (std::size_t i = 0; i < inputs.size(); i++) inputs[i] = columns[i].slots.buffer;
        const host::Admission admission = task_->operation->admit(inputs);
        if (admission.status != host::Status::ok)
            throw Error(code_of(admission.status), "the data has the wrong length or form");
        return admission.output_size;
    }

    Outcome finish(ByteView last, ByteSpan output) override {
        const std::size_t most = final_size(last);
        if (most <= output.size()) return run(last, {}, output.first(most));
        if (task_->operation->has_exact_size()) return {CKR_BUFFER_TOO_SMALL, most};

        Secret result(most);
        const Outcome outcome = run(last, {}, result);
        if (outcome.size > output.size()) return {CKR_BUFFER_TOO_SMALL, outcome.size};
        std::copy_n(result.begin(), outcome.size, output.begin());
        return outcome;
    }

    std::optional<host::Curve> paced_as(ByteView last, std::size_t room) const override {
        // With too little room it does no work. A plaintext is never longer than its SUCI.
        const bool runs = task_->paced_as && (room >= whole(last).size() || final_size(last) <= room ||
                                              !task_->operation->has_exact_size());
        return runs ? task_->paced_as : std::nullopt;
    }

    CK_RV verify(ByteView last, ByteView signature) override { return run(last, signature, {}).code; }

    std::optional<StagedCall> stage(ByteView last, ByteView signature, std::size_t room) override {
        const std::optional<StagedCall> staged = as_batch(last, signature, room);
        return staged && staged->batch.operation->identity() != nullptr ? staged : std::nullopt;
    }

    std::shared_ptr<PendingCall> defer(ByteView last, ByteView signature, std::size_t room, const KeyUse& key_use,
                                       CompletionQueue& completions) override {
        const std::optional<StagedCall> staged = as_batch(last, signature, room);
        if (!staged) return nullptr;
        try {
            return std::make_shared<PendingCall>(engine_, key_use, completions, task_, staged->batch,
                                                 staged->result_size);
        } catch (const Error& error) {
            if (error.code() != CKR_CLHSM_BUSY) throw;
            return nullptr;
        }
    }

private:
    std::optional<StagedCall> as_batch(ByteView last, ByteView signature, std::size_t room) {
        const std::size_t size = use_ == Use::verify ? 0 : final_size(last);
        if (size > room) return std::nullopt;
        const ByteView data = data_ending_with(last);
        StagedCall staged{{&operation_for(data), 1, bind(data, signature)}, size, task_->paced_as};
        staged.batch.codes = status_codes(use_, *task_);
        return staged;
    }

    ByteView whole(ByteView last) const { return gathered_.empty() ? last : gathered_; }

    // A call can come to this twice with the same data, and must hash it once.
    ByteView data_ending_with(ByteView last) {
        if (!hasher_) return whole(last);
        if (digest_.empty()) digest_ = hasher_->update(last).finish();
        return digest_;
    }

    const host::Operation& operation_for(ByteView data) const {
        return task_->shortcut && task_->shortcut_applies(data) ? *task_->shortcut : *task_->operation;
    }

    CK_RV code_of(host::Status status) const { return status_codes(use_, *task_).at(static_cast<std::size_t>(status)); }

    host::InputColumns bind(ByteView data, ByteView signature) const {
        host::InputColumns columns;
        for (std::size_t i = 0; i < task_->inputs.size(); i++) {
            const TaskInput& input = task_->inputs[i];
            const ByteView given = input.role == CLHSM_COLUMN_DATA        ? data
                                   : input.role == CLHSM_COLUMN_SIGNATURE ? signature
                                                                          : ByteView();
            columns.at(i) = host::InputColumn::repeating(given);
            if (given.empty()) columns[i] = task_->default_column(i).value_or(columns[i]);
        }
        return columns;
    }

    Outcome run(ByteView last, ByteView signature, ByteSpan output) {
        const ByteView data = data_ending_with(last);
        const host::Operation& operation = operation_for(data);
        const host::Status status = engine_.run_one(operation, bind(data, signature), output);
        return status == host::Status::ok ? Outcome{CKR_OK, output.size()} : Outcome{code_of(status)};
    }

    Use use_;
    std::shared_ptr<const Task> task_;
    host::Engine& engine_;
    std::optional<host::Hasher> hasher_;
    Secret gathered_;
    Bytes digest_;
};

} // namespace

std::optional<host::InputColumn> Task::default_column(std::size_t input) const {
    if (const std::optional<Secret>& bytes = inputs.at(input).otherwise) return host::InputColumn::repeating(*bytes);
    const std::size_t size = operation->columns()[input].random_size;
    return size != 0 ? std::optional(host::InputColumn::random(size)) : std::nullopt;
}

std::vector<TaskInput> data_and_signature() { return {{CLHSM_COLUMN_DATA}, {CLHSM_COLUMN_SIGNATURE}}; }

host::StatusCodes status_codes(Use use, const Task& task) {
    host::StatusCodes codes{};
    const auto set = [&](host::Status status, CK_RV code) {
        codes.at(static_cast<std::size_t>(status)) = static_cast<std::uint32_t>(code);
    };
    codes.fill(CKR_GENERAL_ERROR);
    set(host::Status::ok, CKR_OK);
    set(host::Status::outside_buffer, CKR_ARGUMENTS_BAD);
    set(host::Status::bad_length, length_code(use));
    set(host::Status::bad_point, task.bad_point);
    set(host::Status::bad_mac, decryption_code(use));
    set(host::Status::bad_signature_length, CKR_SIGNATURE_LEN_RANGE);
    set(host::Status::bad_signature, CKR_SIGNATURE_INVALID);
    set(host::Status::output_too_small, CKR_BUFFER_TOO_SMALL);
    set(host::Status::bad_data, use == Use::wrap ? CKR_KEY_NOT_WRAPPABLE : CKR_DATA_INVALID);
    set(host::Status::bad_key, CKR_WRAPPED_KEY_INVALID);
    set(host::Status::bad_parameter, CKR_MECHANISM_PARAM_INVALID);
    set(host::Status::unknown_key, CKR_KEY_HANDLE_INVALID);
    set(host::Status::bad_key_size, CKR_KEY_SIZE_RANGE);
    set(host::Status::bad_key_type, CKR_KEY_TYPE_INCONSISTENT);
    set(host::Status::key_forbids_use, CKR_KEY_FUNCTION_NOT_PERMITTED);
    set(host::Status::key_forbids_algorithm, CKR_MECHANISM_INVALID);
    set(host::Status::key_is_locked, CKR_USER_NOT_LOGGED_IN);
    return codes;
}

std::unique_ptr<Call> call_for(Use use, Task task, host::Engine& engine) {
    return std::make_unique<TaskCall>(use, std::move(task), engine);
}

} // namespace clhsm::emulator
