#include "network/server/admission.h"

#include "support/patience.h"

namespace clhsm::server {

// A store that cannot be read is why a lease runs out, and an empty one is how a member begins.
Condition Admission::condition() {
    if (is_draining_) return {State::draining, "it is stopping"};
    Condition store = monitor_.condition();
    Condition group = group_.membership().condition();
    return group.is_serving() || (!store.is_serving() && store.state != State::empty) ? store : group;
}

grpc::Status Admission::check_lease(std::uint64_t promotion) {
    idle_.note_work();
    Membership& membership = group_.membership();
    if (!membership.has_lease()) {
        keep_trying(std::chrono::seconds(10), std::chrono::milliseconds(5),
                    [&] { return is_draining_ || membership.condition().state != State::starting; });
        if (!membership.has_lease()) return {grpc::NOT_FOUND, condition().reason};
    }
    if (promotion > membership.promotion())
        return {grpc::NOT_FOUND, "it has missed a promotion that this client knows of"};
    return grpc::Status::OK;
}

grpc::Status Admission::refuse_certificate(std::string_view client, const char* reason) {
    dispatcher_.note_refusal(Refusal::certificate, client, reason);
    return {grpc::PERMISSION_DENIED, reason};
}

grpc::Status Admission::check_certificate(const Account& account) {
    return account.is_revoked() ? refuse_certificate(account.name(), "the certificate has been revoked")
                                : grpc::Status::OK;
}

grpc::Status Admission::check_request(const Account& account, std::optional<std::uint64_t> promotion) {
    if (grpc::Status status = check_certificate(account); !status.ok()) return status;
    if (grpc::Status status = promotion ? check_lease(*promotion) : grpc::Status::OK; !status.ok()) return status;
    return is_draining_ ? unknown_application() : grpc::Status::OK;
}

grpc::Status Admission::admit(const std::optional<std::string>& fingerprint, std::string_view peer, Caller& caller) {
    idle_.note_work();
    caller.account = fingerprint ? accounts_.find_or_reload(*fingerprint) : accounts_.local();
    if (!caller.account) return refuse_certificate(peer, "the certificate is not among this member's clients");
    if (grpc::Status status = check_certificate(*caller.account); !status.ok()) return status;
    if (caller.stream.emplace(caller.account->streams, 1, limits_.streams).is_granted()) return grpc::Status::OK;
    const char* reason = "this client has as many streams as the server allows";
    dispatcher_.note_refusal(Refusal::streams, caller.account->name(), reason);
    return {grpc::RESOURCE_EXHAUSTED, reason};
}

void Admission::answer_greeting(const v1::Greeting& greeting, v1::Greeting& reply) {
    group_.greeter().answer(greeting, reply);
    reply.set_is_serving(condition().is_serving());
}

void Admission::answer_over_grpc(grpc::ServerContext& context, const v1::Greeting& greeting, v1::Greeting& reply) {
    idle_.note_work();
    answer_greeting(greeting, reply);
    if (greeting.has_status()) group_.greeter().answer_member(context, greeting, reply);
}

} // namespace clhsm::server
