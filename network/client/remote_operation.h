#pragma once

#include "emulator/calls/operations.h"
#include "network/client/mechanism.h"

namespace clhsm::remote {

using emulator::Use;

class Client;
struct RemoteSession;

// What an Init, or a batch, asks for.
struct Purpose {
    CK_FLAGS use;
    SentMechanism mechanism;
    CK_OBJECT_HANDLE key;
    std::string columns{}; // a batch's roles

    std::string shape() const { return mechanism.shape() + std::string(text_of(bytes_of_value(use))) + columns; }
};

// A SessionOperation that a server runs. Its Init is held here, and goes with its one-part call, which any member can
// then answer. Only an operation that takes parts is started at home.
class RemoteOperation {
public:
    // Throws what a server's Init would.
    RemoteOperation(Client& client, RemoteSession& session, Purpose purpose);
    RemoteOperation(const RemoteOperation&) = delete;
    RemoteOperation& operator=(const RemoteOperation&) = delete;
    ~RemoteOperation();

    static void check() {}
    emulator::Outcome update(ByteView part, std::optional<ByteSpan> room);
    void digest_key(CK_OBJECT_HANDLE key);
    emulator::Outcome finish(const emulator::LastPart& last, std::optional<ByteSpan> room);
    bool defer(const emulator::LastPart& last, ByteSpan room);
    std::optional<emulator::Outcome> collect(ByteSpan room);
    bool has_ended();
    void abandon(CK_RV why);

    CK_OBJECT_HANDLE key() const { return purpose_.key; }
    bool is_pending() const { return pending_ != nullptr; }
    // Starts it at home, unless it is there or pending. It stays held if the home refuses it.
    v1::Reply move_home();

private:
    Use use() const { return static_cast<Use>(purpose_.use); }
    v1::Request request_at_home(v1::Function function) const;
    v1::Reply ask_at_home(v1::Request& request);
    void cancel_at_home(CK_FLAGS uses);
    v1::Request request_for_last(const emulator::LastPart& last, std::optional<ByteSpan> room) const;
    bool has_room(const v1::Request& request);

    Client& client_;
    RemoteSession& session_;
    Purpose purpose_;
    bool is_held_ = true;
    std::shared_ptr<v1::Reply> pending_; // which a worker fills
};

} // namespace clhsm::remote
