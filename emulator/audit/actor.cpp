#include "emulator/audit/actor.h"

#include "support/text.h"

#include <pwd.h>
#include <unistd.h>

#include <array>
#include <fstream>
#include <utility>

namespace clhsm::emulator {
namespace {

thread_local const std::string* acting_as = nullptr;

std::string name_of_user(uid_t user) {
    passwd entry{};
    passwd* found = nullptr;
    std::array<char, 4096> buffer{};
    if (getpwuid_r(user, &entry, buffer.data(), buffer.size(), &found) != 0 || found == nullptr)
        return std::to_string(user);
    std::string name = printable(entry.pw_name);
    std::ranges::replace(name, ' ', '_');
    return name;
}

} // namespace

std::string local_actor(uid_t user, pid_t process) {
    constexpr auto nobody = static_cast<uid_t>(-1);
    uid_t login = nobody;
    if (!(std::ifstream("/proc/" + std::to_string(process) + "/loginuid") >> login)) login = nobody;
    return "user:" + name_of_user(user) + (login != nobody && login != user ? ",login:" + name_of_user(login) : "");
}

std::string current_actor() { return acting_as != nullptr ? *acting_as : local_actor(geteuid(), getpid()); }

ActingAs::ActingAs(const std::string& actor) : outer_(std::exchange(acting_as, &actor)) {}
ActingAs::~ActingAs() { acting_as = outer_; }

} // namespace clhsm::emulator
