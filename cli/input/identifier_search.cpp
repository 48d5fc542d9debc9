#include "cli/input/identifier_search.h"

#include "clients/suci/identifiers.h"

#include <array>
#include <span>

namespace clhsm::cli {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;
constexpr std::string_view blanks = " \t\x1b"; // the last starts a terminal's colour

// Any other stray character stays in the identifier, and has it refused.
constexpr auto delimiters = [] {
    std::array<bool, 256> table{};
    for (const std::string_view some : {blanks, std::string_view(",;|:.?&/\\\"'`()[]{}<>")}) {
        for (const char character : some) table[static_cast<unsigned char>(character)] = true;
    }
    return table;
}();

bool is_digit(char character) { return character >= '0' && character <= '9'; }

std::size_t next_delimiter(std::string_view text, std::size_t from) {
    while (from < text.size() && !delimiters[static_cast<unsigned char>(text[from])]) from++;
    return from;
}

std::size_t next_blank(std::string_view text) { return std::min(text.find_first_of(blanks), text.size()); }

// These take the line from the identifier's start on, and the character before that, which is 0 if there is none.

// Digits or hex to the end. Of those, so many may be the subscriber's number in the clear.
template <std::size_t most_digits>
ListValue take_plain(std::string_view rest, char /*before*/) {
    const std::string_view word = rest.substr(0, next_delimiter(rest, 0));
    rest.remove_prefix(word.size());
    if (rest.size() < 2 || (rest.front() != ' ' && rest.front() != '.')) return {word};
    const auto more = static_cast<std::size_t>(std::ranges::find_if_not(rest.substr(1), is_digit) - &rest[1]);
    if (more == 0 || word.size() - word.rfind('-') - 1 + more > most_digits) return {word};
    return {{}, "the digits after the identifier could be part of it"};
}

ListValue take_with_realm(std::string_view rest, char /*before*/) {
    const std::string_view word = rest.substr(0, next_blank(rest));
    std::size_t end = word.find('@');
    if (end == nowhere) return {word};
    for (end++; end < word.size() && client::may_be_in_realm(word[end]);) end++;
    end = next_delimiter(word, end);
    return {word.substr(0, word[end - 1] == '.' ? end - 1 : end)};
}

// suci-1-REALM-..., which under the null scheme ends with a user name. That may hold much punctuation.
ListValue take_realm_first(std::string_view rest, char before) {
    constexpr std::string_view openers = "\"'`([{</|";
    constexpr std::string_view closers = "\"'`)]}>/|";
    std::string_view word = rest.substr(0, next_blank(rest));
    if (word.find("-0-0-") == nowhere) {
        std::size_t end = next_delimiter(word, 0);
        while (end + 1 < word.size() && word[end] == '.') end = next_delimiter(word, end + 1);
        return {word.substr(0, end)};
    }
    if (const std::size_t kind = openers.find(before); kind != nowhere) word = word.substr(0, word.find(closers[kind]));
    if (word.find_first_of(",;\"\\)]>") != nowhere || word.ends_with('.') ||
        (before == 0 && word.size() != rest.size()))
        return {{}, "it is not clear where the SUCI's user name ends"};
    return {word};
}

struct Form {
    std::string_view start; // in lower case, with # for any digit
    ListValue (*take)(std::string_view rest, char before);
};

constexpr auto suci_forms = std::to_array<Form>({{"suci-0-", take_plain<10>},
                                                 {"suci-#-", take_realm_first},
                                                 {"nai-1-74", take_plain<0>},
                                                 {"type#.rid", take_with_realm}});
constexpr auto supi_forms = std::to_array<Form>(
    {{"imsi-#", take_plain<15>}, {"nai-", take_with_realm}, {"gli-", take_with_realm}, {"gci-", take_with_realm}});

bool starts_like(std::string_view text, std::string_view start) {
    const auto matches = [](char wanted, char given) {
        return wanted == '#' ? is_digit(given) : given == wanted || (wanted >= 'a' && given == wanted - 'a' + 'A');
    };
    return text.size() >= start.size() && std::equal(start.begin(), start.end(), text.begin(), matches);
}

// A terminal's colour ends with a letter, but is no part of a word.
char character_before(std::string_view line, std::size_t at) {
    if (at < 2 || line[at - 1] != 'm') return at == 0 ? '\0' : line[at - 1];
    return line.substr(0, line.find_last_not_of("0123456789;", at - 2) + 1).ends_with("\x1b[") ? '\x1b' : 'm';
}

// A start as short as nai- occurs within ordinary words, too.
bool may_follow(const Form& form, char before) {
    return form.start.size() > sizeof "nai-" - 1 || !client::may_be_in_realm(before);
}

std::optional<ListValue> find_one(std::string_view line, std::span<const Form> forms, const char* if_two) {
    std::optional<ListValue> found;
    for (std::size_t at = 0; at < line.size(); at++) {
        const char before = character_before(line, at);
        const auto form = std::ranges::find_if(
            forms, [&](const Form& one) { return starts_like(line.substr(at), one.start) && may_follow(one, before); });
        if (form == forms.end()) continue;
        if (found) return ListValue{{}, if_two};
        found = form->take(line.substr(at), before);
        at += std::max(found->text.size(), form->start.size()) - 1;
    }
    return found;
}

} // namespace

std::optional<ListValue> find_suci(std::string_view line) {
    return find_one(line, suci_forms, "the line has two SUCIs or more; give one on each line");
}

std::optional<ListValue> find_supi(std::string_view line) {
    return find_one(line, supi_forms, "the line has two SUPIs or more; give one on each line");
}

} // namespace clhsm::cli
