#include "bench/harness/measure.h"

#include <random>

namespace clhsm::bench {
namespace {

constexpr std::size_t searches_in_a_run = 1000;

Bytes label_of(std::size_t number) { return to_bytes(bytes_of("key " + std::to_string(number))); }

// By id or by label, in turn. Gives the time that it took.
double search(const client::TokenSession& session, std::size_t number, bool by_id) {
    client::Template wanted;
    wanted.number(CKA_CLASS, CKO_SECRET_KEY);
    by_id ? wanted.bytes(CKA_ID, bytes_of_value(number)) : wanted.bytes(CKA_LABEL, label_of(number));
    std::vector<CK_OBJECT_HANDLE> found;
    const double seconds = seconds_for([&] { found = session.find(wanted); });
    if (found.size() != 1 || session.read(found.front(), CKA_LABEL) != label_of(number))
        throw std::runtime_error("the module gave a wrong result for key " + std::to_string(number));
    return seconds;
}

} // namespace

Measurement measure_objects(const std::filesystem::path& module_path, const Plan& plan) {
    Measurement result;
    result.device = "store";
    result.count = plan.workload.count != 0 ? plan.workload.count : 100000;
    {
        const client::Module module(module_path);
        if (!module.has_batches()) throw std::runtime_error("this workload fills a token, so it is for clhsm alone");
        const auto session = open_own_partition(module);
        client::Template key;
        key.flag(CKA_TOKEN, true).flag(CKA_SENSITIVE, true).number(CKA_VALUE_LEN, 32);
        for (std::size_t number = 0; number < result.count; number++)
            session->generate(CKM_AES_KEY_GEN,
                              key.bytes(CKA_ID, bytes_of_value(number)).bytes(CKA_LABEL, label_of(number)));
    }

    std::mt19937_64 random(std::random_device{}());
    std::vector<double> openings;
    std::vector<double> searches;
    for (std::size_t run = 0; run < plan.runs; run++) {
        std::optional<client::Module> module;
        std::unique_ptr<client::TokenSession> session;
        openings.push_back(seconds_for([&] {
            session = open_own_partition(module.emplace(module_path));
            search(*session, 0, true);
        }));
        double total = 0;
        for (std::size_t i = 0; i < searches_in_a_run; i++)
            total += searches.emplace_back(search(*session, random() % result.count, i % 2 == 0));
        result.rates.push_back(searches_in_a_run / total);
        result.checked += searches_in_a_run;
    }
    for (std::vector<double>* figures : {&openings, &searches, &result.rates})
        std::sort(figures->begin(), figures->end());
    result.more = {{"open_ms", 1e3 * median(openings)},
                   {"slowest_open_ms", 1e3 * openings.back()},
                   {"search_ms", 1e3 * median(searches)},
                   {"p99_search_ms", 1e3 * searches.at(searches.size() * 99 / 100)}};
    return result;
}

} // namespace clhsm::bench
