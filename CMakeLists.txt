# For add_subdirectory and FetchContent. The Makefile builds and installs everything else.
cmake_minimum_required(VERSION 3.13)
include(ports/heapproof-config.cmake)
