#include "host/cache/binary_cache.h"

#include "host/kernels/curves.h"
#include "host/opencl/programs.h"
#include "tests/support/token.h"

#include <future>

namespace clhsm::test {
namespace {

namespace fs = std::filesystem;

struct Cache {
    TemporaryDirectory directory;
    host::BinaryCache cache{directory.path()};
    Bytes binary = Bytes(1000, 7);

    fs::path only_entry() const {
        const std::vector<fs::path> entries(fs::directory_iterator(directory.path()), {});
        REQUIRE(entries.size() == 1);
        return entries.front();
    }
};

} // namespace

TEST_CASE_METHOD(Cache, "A binary comes back only for the same identity", "[host]") {
    cache.store("one", binary);
    CHECK(cache.load("one") == binary);
    CHECK(!cache.load("two"));
}

TEST_CASE_METHOD(Cache, "A damaged entry is a miss, and is then replaced", "[host]") {
    cache.store("one", binary);
    const std::string whole = read_file(only_entry());
    for (const std::string& damaged :
         {std::string(), whole.substr(0, 20), whole.substr(0, 500), whole + "x", whole.substr(1) + "x"}) {
        write_file(only_entry(), damaged);
        CHECK(!cache.load("one"));
        cache.store("one", binary);
        CHECK(cache.load("one") == binary);
    }
}

TEST_CASE_METHOD(Cache, "An entry that others could have written is not used", "[host]") {
    cache.store("one", binary);
    fs::permissions(only_entry(), fs::perms::others_write, fs::perm_options::add);
    CHECK(!cache.load("one"));
}

TEST_CASE_METHOD(Cache, "A cache that cannot be written is no error", "[host]") {
    write_file(directory.path() / "file", "");
    const host::BinaryCache blocked(directory.path() / "file" / "cache");
    blocked.store("one", binary);
    CHECK(!blocked.load("one"));
}

TEST_CASE_METHOD(Cache, "Readers beside concurrent writers always see a whole entry", "[host]") {
    cache.store("one", Bytes(100000, 0));
    std::vector<std::future<bool>> threads;
    for (std::uint8_t writer = 1; writer <= 6; writer++) {
        threads.push_back(std::async(std::launch::async, [this, writer] {
            bool all_whole = true;
            for (int round = 0; round < 30; round++) {
                cache.store("one", Bytes(100000, writer));
                const Bytes seen = cache.load("one").value_or(Bytes{0});
                all_whole = all_whole && seen == Bytes(100000, seen.front());
            }
            return all_whole;
        }));
    }
    for (auto& thread : threads) CHECK(thread.get());
    only_entry();
}

TEST_CASE_METHOD(Cache, "A program is built once, then loaded, and built again after damage", "[kernels]") {
    const std::vector<host::cl::Device> devices = host::cl::find_devices();
    REQUIRE(!devices.empty());
    const host::cl::Device& device = devices.back();
    const host::cl::Context context = host::cl::create_context(device.id);
    // Returns whether the entry was written.
    const auto builds = [&] {
        const fs::file_time_type long_ago = fs::file_time_type::clock::now() - std::chrono::hours(1);
        if (!fs::is_empty(directory.path())) fs::last_write_time(only_entry(), long_ago);
        CHECK(host::cl::Programs(device, context.get(), cache)
                  .program(host::kernels::field_speed, host::FieldForm::i32, 1) != nullptr);
        return fs::last_write_time(only_entry()) > long_ago + std::chrono::minutes(1);
    };
    CHECK(builds());
    CHECK(!builds());
    fs::resize_file(only_entry(), fs::file_size(only_entry()) / 2);
    CHECK(builds());
    CHECK(!builds());
}

} // namespace clhsm::test
