#include "cli/input/pin.h"

#include "cli/input/input.h"
#include "support/handles.h"
#include "support/pin_file.h"

#include <fcntl.h>
#include <termios.h>
#include <unistd.h>

#include <csignal>

namespace clhsm::cli {
namespace {

Secret prompt(const PinSource& source, const std::string& question) {
    const int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC);
    const ScopeExit close_terminal([&] { close(terminal); });
    termios before{};
    if (terminal < 0 || tcgetattr(terminal, &before) != 0) {
        throw std::runtime_error(std::string("the ") + source.what +
                                 " is needed and there is no terminal to ask on; set " + source.variable + " or give " +
                                 source.option);
    }

    // Ctrl-C ends the line instead of the process, so that the terminal gets its echo back first.
    termios quiet = before;
    quiet.c_lflag &= ~static_cast<tcflag_t>(ECHO | ISIG);
    quiet.c_cc[VEOL] = before.c_cc[VINTR];
    tcsetattr(terminal, TCSANOW, &quiet);
    const auto say = [&](std::string_view text) { return write(terminal, text.data(), text.size()) >= 0; };
    say(question);
    Secret pin;
    std::uint8_t typed = 0;
    while (read(terminal, &typed, 1) == 1 && typed != '\n' && typed != before.c_cc[VINTR]) pin.push_back(typed);
    tcsetattr(terminal, TCSANOW, &before);
    say("\n");
    if (typed == before.c_cc[VINTR] && std::raise(SIGINT) == 0) throw std::runtime_error("interrupted");
    return pin;
}

} // namespace

bool can_prompt() {
    const int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC);
    return terminal >= 0 && close(terminal) == 0;
}

Secret read_pin(const PinSource& source, const std::string& file, PinAge age) {
    if (!file.empty()) {
        Secret pin = pin_in_file(InputFile(file).read_all(max_pin_file_size));
        if (pin.empty()) throw std::runtime_error(in_quotes(file) + " holds no " + source.what);
        return pin;
    }
    if (const std::string_view pin = environment(source.variable); !pin.empty()) return to_secret(bytes_of(pin));

    Secret pin = prompt(source, std::string(age == PinAge::fresh ? "Choose the " : "Type the ") + source.what + ": ");
    if (age == PinAge::fresh && prompt(source, "The same again: ") != pin) throw std::runtime_error("the two differ");
    return pin;
}

} // namespace clhsm::cli
