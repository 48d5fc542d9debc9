// What emulate.py gives to the driver.
#pragma once

#include <cstddef>

// Compiles the kernel if it is new, and runs it. The arguments lie as a GPU takes them. False if that fails.
using Launch = bool (*)(const char* kernel, const char* options, const void* arguments, std::size_t size,
                        std::size_t work_items, std::size_t group);

inline Launch emulated_launch = nullptr;
