// What the programs' command lines share.
#pragma once

#include "support/self_description.h"
#include "support/text.h"

#include <iostream>

namespace clhsm {

// A decimal option. CLI11's own reading would take 010 for eight.
inline CLI::Option* add_number_function(CLI::App& app, const std::string& name,
                                        const std::function<void(std::size_t)>& take, std::size_t least,
                                        std::size_t most, const std::string& help) {
    const auto store = [=](const std::string& text) {
        const auto number = parse_number(text);
        if (!number || *number < least || *number > most)
            throw CLI::ValidationError(
                name, "needs a whole number from " + std::to_string(least) + " to " + std::to_string(most));
        take(*number);
    };
    return app.add_option_function<std::string>(name, store, help)->type_name("N");
}

inline CLI::Option* add_number(CLI::App& app, const std::string& name, std::size_t& target, std::size_t least,
                               std::size_t most, const std::string& help) {
    return add_number_function(
        app, name, [&target](std::size_t number) { target = number; }, least, most, help);
}

// Parses, then runs. Anything that stops either is one line on standard error and exit status 2.
inline int run_program(CLI::App& app, int argc, char** argv, const std::function<int()>& run) {
    const auto fail = [&](std::string_view reason) {
        std::cerr << app.get_name() << ": " << printable(reason) << '\n';
        return 2;
    };
    try {
        // For the build, so they are left out of the help.
        for (const auto& [name, describe] :
             {std::pair("--manual-page", &manual_page), {"--bash-completion", bash_completion}})
            app.add_flag_callback(name, [&app, write = describe] { throw CLI::CallForVersion(write(app), 0); })
                ->group("");
        app.parse(argc, argv);
        return run();
    } catch (const CLI::Success& request) {
        return app.exit(request);
    } catch (const CLI::ExtrasError&) {
        // Not quoted: someone may have put a PIN or a key there.
        return fail("unknown option or argument; see --help");
    } catch (const CLI::ParseError& error) {
        return fail(std::string(error.what()) + "; see --help");
    } catch (const std::exception& error) {
        return fail(error.what());
    }
}

} // namespace clhsm
