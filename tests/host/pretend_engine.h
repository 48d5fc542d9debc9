#pragma once

#include "host/engine.h"
#include "tests/host/pretend_gpu.h"

#include <mutex>
#include <thread>

namespace clhsm::test {

// An engine whose one GPU is the layer's, with what it logs.
struct PretendEngine {
    std::mutex mutex;
    std::string log;
    host::Settings settings{
        .tuning = {.form = host::FieldForm::i32, .group = 1, .chunk = 50, .threads = 1, .queues = 2},
        .limits = {.device_timeout = host::Seconds(60), .retry_after = host::Seconds(3600)},
        .cache = host::default_cache_directory(),
        .log = [this](std::string_view line) {
            const std::lock_guard lock(mutex);
            log.append(line).append("\n");
        }};
    std::unique_ptr<host::Engine> engine;

    PretendEngine() { pretend_gpus(1); }
    ~PretendEngine() {
        pretend_fault("none", 0);
        engine.reset();
        while (pretend_stuck_threads() != 0) std::this_thread::yield();
        pretend_culprit(-1);
        pretend_shared_memory(0);
        pretend_gpus(0);
    }

    void start() { engine = std::make_unique<host::Engine>(settings); }

    std::string logged() {
        const std::lock_guard lock(mutex);
        return log;
    }
    bool has_logged(const std::string& text) { return logged().find(text) != std::string::npos; }
};

} // namespace clhsm::test
