// A program's manual page and its completion for bash, made from its command line so that they cannot fall behind.
#pragma once

#include <CLI/CLI.hpp>

namespace clhsm {
namespace self_description {

using Visit = std::function<void(const CLI::App& command, const std::string& words)>;

inline std::vector<const CLI::App*> verbs_of(const CLI::App& command) { return command.get_subcommands(nullptr); }

inline void each_command(const CLI::App& command, const std::string& words, const Visit& visit) {
    visit(command, words);
    for (const CLI::App* verb : verbs_of(command)) each_command(*verb, words + " " + verb->get_name(), visit);
}

inline std::vector<const CLI::Option*> shown_options(const CLI::App& command) {
    return command.get_options([](const CLI::Option* option) { return !option->get_group().empty(); });
}

// With spaces between. CLI11 gives them only as a part of the type's name, such as TEXT:{hex,pysim}.
inline std::string choices_of(const CLI::Option& option) {
    const std::string type = option.get_type_name();
    const std::size_t open = type.find('{');
    if (open == std::string::npos) return {};
    std::string choices = type.substr(open + 1, type.find('}') - open - 1);
    std::replace(choices.begin(), choices.end(), ',', ' ');
    return choices;
}

inline std::string roff(const std::string& text) {
    std::string escaped = "\\&";
    for (const char one : text) {
        escaped += one == '-'    ? "\\-"
                   : one == '\\' ? "\\e"
                   : one == '^'  ? "\\(ha"
                   : one == '`'  ? "\\(ga"
                   : one == '\n' ? "\n.PP\n\\&"
                                 : std::string(1, one);
    }
    return escaped + "\n";
}

inline std::string roff_option(const CLI::Option& option) {
    const std::string type = option.get_type_name();
    const bool takes_value = !option.get_positional() && option.get_items_expected_min() != 0;
    const std::string choices = choices_of(option);
    return ".TP\n.B " + roff(option.get_name() + (takes_value ? " " + type.substr(0, type.find(':')) : "")) +
           roff(option.get_description() + "." + (choices.empty() ? "" : " Choices: " + choices + ".") +
                (option.get_required() ? " Required." : ""));
}

} // namespace self_description

inline std::string manual_page(const CLI::App& program) {
    using namespace self_description;
    const std::string& name = program.get_name();
    std::string page = ".TH " + name + " 1 \"\" \"" + program.version() + "\"\n.nh\n.ad l\n.SH NAME\n" + name +
                       " \\- " + roff(program.get_description()) + ".SH USAGE\n";
    each_command(program, name, [&](const CLI::App& command, const std::string& words) {
        std::string usage = words + " [OPTION]...";
        std::string options;
        for (const CLI::Option* option : shown_options(command)) {
            if (option->get_positional())
                usage += option->get_required() ? " " + option->get_name() : " [" + option->get_name() + "]";
            if (option != command.get_help_ptr() || &command == &program) options += roff_option(*option);
        }
        page += ".SS " + roff(usage + (verbs_of(command).empty() ? "" : " COMMAND"));
        page += (&command == &program ? "" : roff(command.get_description() + ".")) + options;
    });
    if (!program.get_footer().empty()) page += ".SH NOTES\n" + roff(program.get_footer());
    return page + ".SH SEE ALSO\n" + roff("The whole manual is in share/doc/clhsm, under the prefix of this program.");
}

inline std::string bash_completion(const CLI::App& program) {
    using namespace self_description;
    std::string commands;
    std::string cases;
    each_command(program, program.get_name(), [&](const CLI::App& command, const std::string& words) {
        std::string names;
        std::string operands;
        for (const CLI::App* verb : verbs_of(command)) operands += verb->get_name() + " ";
        for (const CLI::Option* option : shown_options(command)) {
            if (option->get_positional()) operands += choices_of(*option);
            for (const std::string& name : option->get_lnames()) {
                names += "--" + name + " ";
                if (option->get_items_expected_min() != 0)
                    cases.append("    '").append(words).append("/--" + name + "') words='" + choices_of(*option) +
                                                               "' ;;\n");
            }
        }
        commands += "/" + words + "/";
        cases.append("    '").append(words).append("/'*) words='" + operands).append("' options='" + names + "' ;;\n");
    });
    const std::string function = "_complete_" + program.get_name();
    return function + "() {\n    local command=" + program.get_name() + " commands='" + commands +
           R"(' word words options
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        if [[ $commands == *"/$command $word/"* ]]; then command+=" $word"; fi
    done
    case $command/${COMP_WORDS[COMP_CWORD - 1]} in
)" + cases +
           R"(    esac
    word=${COMP_WORDS[COMP_CWORD]}
    if [[ $word == -* ]]; then words=$options; fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}
complete -o default -F )" +
           function + " " + program.get_name() + "\n";
}

} // namespace clhsm
