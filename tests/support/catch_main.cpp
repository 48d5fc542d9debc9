// Only for Catch2 version 2, which has no library with a main function in every distribution.
#define CATCH_CONFIG_MAIN
#include <catch2/catch.hpp>
