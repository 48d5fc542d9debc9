// Real processes on one store: killed, starved of disk, and racing.
#include "emulator/audit/verification.h"
#include "tests/opencl/cases.h"
#include "tests/support/token.h"

#include <sqlite3.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <csignal>

namespace clhsm::test {
namespace {

// A key's label is its number, and so is its value.
Bytes bytes_for(std::size_t number) { return join({bytes_of_value(number), Bytes(8, 0x5a)}); }

struct Client {
    client::Module module{client::bundled_module()};
    client::TokenSession session{module, 0};

    Client() { session.login(CKU_USER, bytes_of(user_pin)); }

    void store(std::size_t number) const {
        session.create(secret_template(CKK_AES, bytes_for(number))
                           .bytes(CKA_LABEL, bytes_for(number))
                           .flag(CKA_TOKEN, true)
                           .flag(CKA_EXTRACTABLE, true));
    }

    std::vector<CK_OBJECT_HANDLE> find(std::size_t number) const {
        return session.find(Template().bytes(CKA_LABEL, bytes_for(number)));
    }

    bool has(std::size_t number) const {
        const std::vector<CK_OBJECT_HANDLE> found = find(number);
        return found.size() == 1 && session.read(found.front(), CKA_VALUE) == bytes_for(number);
    }
};

// Makes SQLite, in this process, see a disk that takes only so many more bytes. As on a real one, a file can still be
// overwritten, and removing one gives its room back.
class FullDisk {
public:
    static bool install(std::filesystem::path folder, std::size_t room) {
        folder_ = std::move(folder);
        capacity_ = used() + room;
        sqlite3_vfs* system = sqlite3_vfs_find(nullptr);
        const auto replacement = reinterpret_cast<sqlite3_syscall_ptr>(write_at);
        return system->xSetSystemCall(system, "pwrite64", replacement) == SQLITE_OK &&
               system->xSetSystemCall(system, "pwrite", replacement) == SQLITE_OK &&
               system->xSetSystemCall(system, "write", reinterpret_cast<sqlite3_syscall_ptr>(write_on)) == SQLITE_OK;
    }

private:
    static std::size_t used() {
        std::size_t total = 0;
        for (const auto& file : std::filesystem::directory_iterator(folder_)) total += file.file_size();
        return total;
    }

    static bool fits(int file, std::size_t size, off_t offset) {
        struct stat status {};
        fstat(file, &status);
        const off_t growth = offset + static_cast<off_t>(size) - status.st_size;
        const bool has_room = growth <= 0 || used() + static_cast<std::size_t>(growth) <= capacity_;
        errno = ENOSPC;
        return has_room;
    }

    static ssize_t write_at(int file, const void* bytes, std::size_t size, off_t offset) {
        return fits(file, size, offset) ? pwrite(file, bytes, size, offset) : -1;
    }
    static ssize_t write_on(int file, const void* bytes, std::size_t size) {
        return fits(file, size, lseek(file, 0, SEEK_CUR)) ? write(file, bytes, size) : -1;
    }

    inline static std::filesystem::path folder_;
    inline static std::size_t capacity_ = 0;
};

// What children tell their parent. It outlives them, however they end.
struct Ledger {
    enum State : std::uint8_t { unknown, stored, destroyed };
    std::atomic<std::size_t> next;
    std::array<std::atomic<State>, 1 << 20> keys;
};

struct SharedStore : EmptyHome {
    Ledger* ledger =
        static_cast<Ledger*>(mmap(nullptr, sizeof(Ledger), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));

    SharedStore() { LoggedIn::prepare(home); }
    SharedStore(const SharedStore&) = delete;
    SharedStore& operator=(const SharedStore&) = delete;
    ~SharedStore() { munmap(ledger, sizeof(Ledger)); }

    // The child's exit status says whether `work` returned true.
    static pid_t spawn(const std::function<bool()>& work) {
        const pid_t child = fork();
        if (child != 0) return child;
        bool is_good = false;
        const std::string failure = thrown_by([&] { is_good = work(); });
        if (!failure.empty()) std::fprintf(stderr, "%s\n", failure.c_str()); // NOLINT(cert-err33-c)
        _exit(is_good ? 0 : 1);
    }

    static int wait_for(pid_t child) {
        int status = -1;
        waitpid(child, &status, 0);
        return status;
    }

    // Returns how many keys were acknowledged.
    std::size_t check_ledger() const {
        const Client client;
        std::size_t acknowledged = 0;
        std::vector<std::size_t> wrong;
        for (std::size_t number = 0; number < ledger->next; number++) {
            const Ledger::State state = ledger->keys.at(number);
            acknowledged += state != Ledger::unknown ? 1 : 0;
            if (state != Ledger::unknown && client.has(number) != (state == Ledger::stored)) wrong.push_back(number);
        }
        CHECK(wrong == std::vector<std::size_t>());
        emulator::Store file(home);
        const emulator::Login auditor = emulator::authenticate(file, 0, CKU_AUDIT, bytes_of(auditor_pin));
        CHECK(verify_log(file, auditor).fault == std::string());
        return acknowledged;
    }
};

} // namespace

TEST_CASE_METHOD(SharedStore, "Acknowledged keys survive a thousand kills", "[store]") {
    // A fork is slow under the sanitizers, and the ordinary build does them all.
    constexpr int kills = is_checking_build ? 100 : 1000;
    const auto write_forever = [&] {
        const Client client;
        for (std::size_t number = ledger->next++; number < ledger->keys.size(); number = ledger->next++) {
            client.store(number);
            ledger->keys.at(number) = Ledger::stored;
            if (number % 4 == 0) continue;
            ledger->keys.at(number) = Ledger::unknown;
            client.module.check(client.module->C_DestroyObject(client.session.handle(), client.find(number).at(0)),
                                "destroy");
            ledger->keys.at(number) = Ledger::destroyed;
        }
        return false;
    };
    reference::Random random = seeded(9);
    int interrupted_writes = 0;
    for (int kill_number = 0; kill_number < kills; kill_number++) {
        const std::size_t first = ledger->next;
        const pid_t child = spawn(write_forever);
        // One in eight is killed as it starts, when it may be undoing its forerunner's write. Half of the others
        // are first let finish a key, so that there are some on a disk of any speed.
        const std::size_t keys_first = kill_number % 8 == 0 ? 0 : 1 + static_cast<std::size_t>(kill_number % 2);
        siginfo_t ended{};
        while (ledger->next < first + keys_first &&
               waitid(P_PID, static_cast<id_t>(child), &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid == 0)
            usleep(50);
        usleep(static_cast<useconds_t>(random() % 4000));
        kill(child, SIGKILL);
        const int status = wait_for(child);
        REQUIRE((WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL));
        interrupted_writes += std::filesystem::exists(store.string() + "-journal") ? 1 : 0;
    }
    CHECK(check_ledger() > kills / 5);
    CHECK(interrupted_writes > kills / 20);
}

TEST_CASE_METHOD(SharedStore, "A full disk refuses new keys, and keeps the old ones in use", "[store]") {
    // The disk fills in another place each time: within the journal, or within the store.
    for (std::size_t step = 0; step <= 30; step++) {
        const pid_t child = spawn([&] {
            if (!FullDisk::install(home, 60000 - 2000 * step)) return false;
            const Client client;
            std::string failure;
            while (failure.empty()) {
                const std::size_t number = ledger->next++;
                failure = thrown_by([&] { client.store(number); });
                ledger->keys.at(number) = failure.empty() ? Ledger::stored : Ledger::destroyed;
            }
            return failure.find("the disk is full (CKR_DEVICE_MEMORY)") != std::string::npos && client.has(0);
        });
        CHECK(wait_for(child) == 0);
        CHECK(check_ledger() > 1);
    }
}

TEST_CASE_METHOD(SharedStore, "Eight processes share a store, and each sees what the others acknowledged", "[store]") {
    constexpr std::size_t each = 25;
    std::vector<pid_t> children(8);
    for (pid_t& child : children) {
        child = spawn([&] {
            const Client client;
            for (std::size_t i = 0; i < each; i++) {
                const std::size_t number = ledger->next++;
                client.store(number);
                ledger->keys.at(number) = Ledger::stored;
                for (std::size_t other = number - std::min<std::size_t>(number, 8); other < number + 8; other++) {
                    if (ledger->keys.at(other) == Ledger::stored && !client.has(other)) return false;
                }
            }
            return true;
        });
    }
    for (const pid_t child : children) CHECK(wait_for(child) == 0);
    CHECK(check_ledger() == 8 * each);
}

TEST_CASE_METHOD(SharedStore, "Processes that guess at the same time get ten answers between them", "[store]") {
    std::vector<pid_t> children(8);
    for (pid_t& child : children) {
        child = spawn([&] {
            const client::Module module(client::bundled_module());
            const client::TokenSession session(module, 0);
            CK_RV code = CKR_OK;
            while ((code = module->C_Login(session.handle(), CKU_USER, input_pointer(bytes_of("guess")), 5)) ==
                   CKR_PIN_INCORRECT)
                ledger->next++;
            return code == CKR_PIN_LOCKED;
        });
    }
    for (const pid_t child : children) CHECK(wait_for(child) == 0);
    CHECK(ledger->next == 10);
    CHECK_HAS(thrown_by([] { Client(); }), "CKR_PIN_LOCKED");
}

} // namespace clhsm::test
