// clhsmd, as a process of the test's own.
#pragma once

#include "tests/support/catch.h"
#include "tests/support/files.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <thread>

namespace clhsm::test {

// Whether the module's tests are being run with the module as a client.
inline bool is_served() { return !environment("CLHSM_TEST_SERVED").empty(); }

// False if it has not come about in two minutes.
template <class Condition>
bool eventually(const Condition& condition) {
    for (int turn = 0; turn < 12000; turn++) {
        if (condition()) return true;
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    return false;
}

// A port that is free now, below those that the system hands to connections meanwhile.
inline std::string loopback_address() {
    static auto port = static_cast<std::uint16_t>(20000 + getpid() % 100 * 100);
    for (bool is_free = false; !is_free;) {
        const sockaddr_in address{AF_INET, htons(++port), {htonl(INADDR_LOOPBACK)}, {}};
        const int probe = socket(AF_INET, SOCK_STREAM, 0);
        is_free = bind(probe, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
        close(probe);
    }
    return "127.0.0.1:" + std::to_string(port);
}

class Daemon {
public:
    Daemon(std::filesystem::path its_home, std::string its_address, std::string options = "")
        : home(std::move(its_home)), address(std::move(its_address)), options_(std::move(options)) {
        start();
    }
    Daemon(const Daemon&) = delete;
    Daemon& operator=(const Daemon&) = delete;
    ~Daemon() {
        if (pid_ != 0) stop();
    }

    void start() { start(options_); }
    void start(const std::string& options) {
        const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe").parent_path() / "clhsmd";
        const std::string command = "CLHSM_HOME='" + home.string() + "' exec '" + program.string() + "' --listen '" +
                                    address + "' " + options + " 2>'" + log_file().string() + "'";
        std::filesystem::remove(log_file());
        pid_ = fork();
        if (pid_ == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            execl("/bin/sh", "sh", "-c", command.c_str(), nullptr);
            _exit(127);
        }
        const auto is_listening = [&] { return log().find("\"listening\"") != std::string::npos; };
        eventually([&] { return is_listening() || waitpid(pid_, nullptr, WNOHANG) != 0; });
        if (!is_listening()) throw std::runtime_error("clhsmd did not start: " + log());
    }

    // A sanitizer's finding shows in its exit status.
    void stop() {
        resume();
        const int status = end(SIGTERM);
        if (status != 0) FAIL_CHECK("clhsmd ended with status " << status << "\n" << log());
    }
    void kill() { end(SIGKILL); }
    // Its threads stop one after another, and until the last has, it may still answer.
    void pause() const {
        signal(SIGSTOP);
        waitpid(pid_, nullptr, WUNTRACED);
    }
    void resume() const { signal(SIGCONT); }
    std::string log() const { return read_file(log_file()); }
    // Lines are written a moment after their events.
    bool comes_to_log(const std::string& part) const {
        return eventually([&] { return log().find(part) != std::string::npos; });
    }

    const std::filesystem::path home;
    const std::string address;

private:
    std::filesystem::path log_file() const { return home.string() + ".log"; }

    void signal(int number) const { ::kill(pid_, number); }
    int end(int number) {
        signal(number);
        int status = -1;
        waitpid(std::exchange(pid_, 0), &status, 0);
        return status;
    }

    std::string options_;
    pid_t pid_ = 0;
};

} // namespace clhsm::test
