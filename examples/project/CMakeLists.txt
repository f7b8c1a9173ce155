cmake_minimum_required(VERSION 3.13)
project(server C)
add_executable(server src/pool.c src/server.c)
target_compile_definitions(server PRIVATE CHUNK_BYTES=4096)
