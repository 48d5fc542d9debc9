#include "network/server/administration_stream.h"

#include "administration/remote/channel.h"
#include "emulator/appliance.h"
#include "network/server/arguments.h"

namespace clhsm::server {

AdministrationStream::AdministrationStream(const std::shared_ptr<emulator::Appliance>& appliance,
                                           std::shared_ptr<Account> account, const ClientLimits& limits,
                                           Lockouts& lockouts, const Oversight& oversight)
    : account_(std::move(account)), pin_counter_(lockouts.counter_for(account_)) {
    const auto authenticate = [this, appliance, &limits](CK_SLOT_ID slot, CK_USER_TYPE role, ByteView pin) {
        emulator::Login login;
        account_->try_pin(limits, [&] {
            login = emulator::authenticate(appliance->store(), slot, role, pin,
                                           {pin_counter_.get(), appliance->recent_pins()});
            return CKR_OK;
        });
        return login;
    };
    service_ =
        admin::open_service({appliance, account_->is_administrator(), account_->is_local() || account_->is_member(),
                             [this](CK_SLOT_ID slot) { return account_->may_use(slot); }, authenticate,
                             [this, &oversight] { return oversight.fault(promotion_); }, oversight.status});
}

CK_RV AdministrationStream::serve(const v1::Request& request, v1::Reply& reply) {
    Secret whole = std::exchange(pieces_, {});
    append(whole, bytes_of(request.data()));
    wipe(start_of(request.data()), request.data().size());
    require_form(request.count() == 0 || (account_->is_administrator() && request.count() <= admin::longest_request &&
                                          whole.size() + request.count() <= admin::longest_request),
                 "the request is too long");
    if (request.count() != 0) {
        pieces_ = std::move(whole);
        return CKR_OK;
    }
    promotion_ = request.promotion();
    try {
        reply.set_data(service_->answer(whole));
    } catch (const emulator::Error& error) {
        const bool is_stranger = error.code() == CKR_USER_NOT_AUTHORIZED && !account_->is_administrator();
        if (is_stranger) throw Refused(Refusal::certificate, error.code(), error.what());
        throw;
    } catch (const std::runtime_error& error) {
        throw emulator::Error(CKR_FUNCTION_FAILED, error.what());
    }
    return CKR_OK;
}

} // namespace clhsm::server
