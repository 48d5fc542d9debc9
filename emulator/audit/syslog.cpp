// It does without syslog(3), whose name and facility are the host program's, and which waits for a stuck daemon.
#include "emulator/audit/syslog.h"

#include "emulator/settings/configuration.h"
#include "support/handles.h"
#include "support/patience.h"
#include "support/text.h"
#include "support/utc.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <syslog.h>
#include <unistd.h>

namespace clhsm::emulator {
namespace {

std::atomic<std::uint64_t> lost{0};

std::string line_for(CK_SLOT_ID slot, const AuditEntry& entry) {
    return "<" + std::to_string(LOG_AUTHPRIV | LOG_NOTICE) + ">clhsm[" + std::to_string(getpid()) +
           "]: slot=" + std::to_string(slot) + " entry=" + std::to_string(entry.sequence) +
           " time=" + utc_seconds(static_cast<std::time_t>(entry.time)) + "Z role=" + std::string(entry.role()) +
           " who=" + std::string(entry.who()) + " event=" + entry.event + " hash=" + to_hex(entry.hash) +
           (entry.detail.empty() ? "" : " ") + printable(entry.detail);
}

} // namespace

void send_to_syslog(const std::filesystem::path& home,
                    const std::vector<std::pair<CK_SLOT_ID, AuditEntry>>& entries) noexcept {
    std::size_t sent = 0;
    try {
        const std::string path = entries.empty() ? "" : read_configuration(home).syslog;
        if (path.empty()) return;
        sockaddr_un address{AF_UNIX, {}};
        path.copy(address.sun_path, sizeof address.sun_path - 1);
        const int socket = ::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
        const ScopeExit hang_up([&] { close(socket); });
        keep_trying(std::chrono::milliseconds(100), std::chrono::microseconds(200), [&] {
            for (; sent < entries.size(); sent++) {
                const std::string line = line_for(entries[sent].first, entries[sent].second);
                if (sendto(socket, line.data(), line.size(), 0, reinterpret_cast<const sockaddr*>(&address),
                           sizeof address) < 0)
                    return errno != EAGAIN;
            }
            return true;
        });
    } catch (const std::exception& error) {
        host::log_if_enabled(error.what());
    }
    lost += entries.size() - sent;
}

std::uint64_t entries_lost_to_syslog() { return lost; }

} // namespace clhsm::emulator
