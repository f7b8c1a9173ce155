# The reference heap and its ports, for find_package(heapproof) and for the top CMakeLists.txt.
#
# The targets carry sources, so that the heap is built with your compiler, flags and HP_ALIGN, and a
# port is linked as an object. Link one to your program, and not to a library.
if(TARGET heapproof::heap)
    return()
endif()
if(NOT CMAKE_C_COMPILER_LOADED)
    message(FATAL_ERROR "heapproof is compiled as C: add C to the languages of your project()")
endif()

get_filename_component(_heapproof "${CMAKE_CURRENT_LIST_FILE}" REALPATH)
get_filename_component(_heapproof "${_heapproof}/../.." ABSOLUTE)

add_library(heapproof::heap INTERFACE IMPORTED GLOBAL)
target_include_directories(heapproof::heap INTERFACE "${_heapproof}/allocator/include")
target_compile_features(heapproof::heap INTERFACE c_std_11)
foreach(_part check heap image inspect payload policies regions settings trim)
    target_sources(heapproof::heap INTERFACE "${_heapproof}/allocator/heap/${_part}.c")
endforeach()

foreach(_port freertos newlib picolibc)
    add_library(heapproof::${_port} INTERFACE IMPORTED GLOBAL)
    target_sources(heapproof::${_port} INTERFACE "${_heapproof}/ports/${_port}.c")
    target_link_libraries(heapproof::${_port} INTERFACE heapproof::heap)
endforeach()
