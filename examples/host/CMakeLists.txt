cmake_minimum_required(VERSION 3.22)
project(deconceal CXX)

find_package(clhsm REQUIRED COMPONENTS host)
add_executable(deconceal deconceal.cpp)
target_link_libraries(deconceal PRIVATE clhsm::host)
