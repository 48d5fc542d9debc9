// What the tests of clhsmd share.
#pragma once

#include "clients/token/columns.h"
#include "support/handles.h"
#include "tests/support/shell.h"

#include <arpa/inet.h>

namespace clhsm::test {

// A shell whose home has the test keys under ids 1 and 2, and cheap PINs.
struct Provisioned : Shell {
    Provisioned() {
        LoggedIn::prepare(home);
        output_of("clhsm key import --hn-id 1 --profile A -", host::suci_a_examples.private_key);
        output_of("clhsm key import --hn-id 2 --profile B -", host::suci_b_examples.private_key);
    }

    std::string socket(const std::string& name) const { return "unix:" + (directory.path() / name).string(); }
};

// The module in this process, logged in through the servers. Its own home has no store.
struct Client {
    // `settings` go under [client].
    explicit Client(const std::string& servers, const std::string& settings = "")
        : server("CLHSM_SERVER", servers), own_home(settings) {
        session.login(CKU_USER, bytes_of(user_pin));
    }

    CK_OBJECT_HANDLE key(std::uint8_t id) const { return client::find_keys(session, CKO_PRIVATE_KEY, id).at(0).handle; }

    // The example's MSIN, or the name of the code.
    static std::string decrypt(const client::TokenSession& own, CK_OBJECT_HANDLE key) {
        CK_MECHANISM mechanism = plain(CKM_CLHSM_SUCI);
        Bytes suci = hex(host::suci_a_examples.scheme_outputs[0]);
        Bytes output(5);
        CK_ULONG size = output.size();
        CK_RV code = own.module()->C_DecryptInit(own.handle(), &mechanism, key);
        if (code == CKR_OK)
            code = own.module()->C_Decrypt(own.handle(), suci.data(), suci.size(), output.data(), &size);
        return code == CKR_OK ? to_hex(output) : client::name_of_code(code);
    }

    struct Home : EmptyHome {
        explicit Home(const std::string& settings) {
            std::filesystem::create_directory(home);
            write_file(home / "clhsm.toml", "[client]\n" + settings);
        }
    };

    static constexpr const char* msin = "00012080f6";
    Setting server;
    Home own_home;
    client::Module module{client::bundled_module()};
    client::TokenSession session{module, 0};
};

inline int connect_to(const std::string& address) {
    const auto port = static_cast<std::uint16_t>(std::stoi(address.substr(address.find(':') + 1)));
    const sockaddr_in place{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
    const int connection = ::socket(AF_INET, SOCK_STREAM, 0);
    REQUIRE(connect(connection, reinterpret_cast<const sockaddr*>(&place), sizeof place) == 0);
    return connection;
}

// The sum of the series that start so, such as clhsm_requests_total{function="CHECK", and have that label.
inline double metric(const std::string& address, const std::string& series, const std::string& label = "") {
    const int connection = connect_to(address);
    const ScopeExit hang_up([&] { close(connection); });
    const std::string_view request = "GET /metrics HTTP/1.0\r\n\r\n";
    REQUIRE(write(connection, request.data(), request.size()) > 0);
    std::string page;
    std::array<char, 4096> piece{};
    for (ssize_t size = 0; (size = read(connection, piece.data(), piece.size())) > 0;)
        page.append(piece.data(), static_cast<std::size_t>(size));
    double sum = 0;
    for (std::string_view rest = page; !rest.empty();) {
        const std::string line(take_until(rest, '\n'));
        if (line.starts_with(series) && line.find(label) != std::string::npos)
            sum += std::stod(line.substr(line.rfind(' ')));
    }
    return sum;
}

inline bool comes_to_state(const std::string& address, const std::string& state) {
    return eventually([&] {
        return metric(address, "clhsm_state{state=\"" + state + '"') == 1 &&
               metric(address, "clhsm_serving") == (state == "serving" ? 1 : 0);
    });
}

} // namespace clhsm::test
