// Who an audit entry names: "client:udm1" for a certificate, or "user:alice" for a process on this machine.
#pragma once

#include <sys/types.h>

#include <string>

namespace clhsm::emulator {

// Under sudo, it also names whoever logged in to the machine: "user:clhsm,login:alice".
std::string local_actor(uid_t user, pid_t process);

// This process, unless an ActingAs says otherwise.
std::string current_actor();

// While it lives, this thread works for a server's client. The logins that clients share could not tell which.
class ActingAs {
public:
    explicit ActingAs(const std::string& actor);
    ActingAs(const ActingAs&) = delete;
    ActingAs& operator=(const ActingAs&) = delete;
    ~ActingAs();

private:
    const std::string* outer_;
};

} // namespace clhsm::emulator
