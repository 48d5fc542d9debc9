// The copies that a device keeps of key rings. All that calls the driver is for its own threads.
#pragma once

#include "host/opencl/pinned_memory.h"
#include "host/packets/keys.h"

#include <map>

namespace clhsm::host::cl {

// One ring's keys, each in its slot. It is wiped when it goes.
//
// OpenCL leaves a buffer undefined if one queue writes to any part of it while another uses it, and a driver may move
// or shadow it for the write. So each write waits for the queues that have read it.
class KeyTable {
public:
    // Keys on their way, copied so that no key of the ring is touched during a call to the driver.
    struct Delivery {
        std::vector<KeyRing::Place> keys; // by slot
        Secret bytes;
    };

    // No write starts while this lives.
    struct Reading {
        std::unique_lock<std::mutex> lock;
        cl_mem memory;
    };

    KeyTable(cl_context context, cl_device_id device, std::size_t key_size, std::size_t slots);
    KeyTable(const KeyTable&) = delete;
    KeyTable& operator=(const KeyTable&) = delete;
    ~KeyTable();

    std::size_t slots() const { return serials_.size(); }

    // These neither wait nor call the driver.
    bool has(const PacketKey& key) const { return serials_[key.slot].load(std::memory_order_acquire) == key.serial; }
    Delivery pack(std::vector<const PacketKey*> keys) const;

    // For launching kernels on the queue.
    Reading read_on(cl_command_queue queue);
    void upload(const Delivery& delivery);
    void erase(std::span<const KeyRing::Place> keys);

private:
    cl_int wait_for_readers();
    cl_int clear(std::size_t first_slot, std::size_t count);

    std::size_t key_size_;
    std::vector<std::atomic<std::uint64_t>> serials_;
    std::mutex mutex_;
    std::vector<Queue> readers_; // since the last write
    Queue queue_;
    PinnedMemory passage_; // a driver would take other memory through buffers of its own, and not wipe them
    Buffer memory_;
};

class DeviceKeys {
public:
    // A table with at least so many slots. If it has to grow it starts empty, and keys come again as they are needed.
    std::shared_ptr<KeyTable> table(cl_context context, cl_device_id device, std::uint64_t ring, Algorithm algorithm,
                                    std::size_t slots);
    // With no keys, the ring has ended.
    void erase(std::uint64_t ring, std::span<const KeyRing::Place> keys);

private:
    std::mutex mutex_;
    std::map<std::uint64_t, std::shared_ptr<KeyTable>> tables_;
};

} // namespace clhsm::host::cl
