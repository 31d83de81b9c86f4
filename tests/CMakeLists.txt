pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

md_find_sources(support_sources *.c tests/support)
add_library(test_support STATIC ${support_sources})
target_link_libraries(test_support PUBLIC metadef PkgConfig::CMOCKA)

md_find_sources(unit_tests test_*.c tests/unit)
foreach(source IN LISTS unit_tests)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE test_support)
    add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()

# The cases in tests/kernels, on a device. The arguments that follow go to check_kernels.
add_executable(check_kernels check_kernels.c)
target_link_libraries(check_kernels PRIVATE test_support)
function(md_test_kernels device)
    add_test(NAME kernels_${device} COMMAND check_kernels ${device} ${ARGN}
             WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(kernels_${device} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()
md_test_kernels(cpu)
md_test_kernels(npu-sim --finite)
md_test_kernels(openvino:CPU --finite --seeds 1)

file(GLOB fuzz_targets CONFIGURE_DEPENDS fuzz/*.c)
target_sources(test_findings PRIVATE ${fuzz_targets})

# scripts/fuzz builds this, with clang.
md_find_sources(fuzz_mutator *.c tests/fuzz/mutator)
add_executable(fuzzer EXCLUDE_FROM_ALL ${fuzz_targets} ${fuzz_mutator})
target_link_libraries(fuzzer PRIVATE metadef)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)

# This arena takes the place of the library's.
target_sources(test_failed_allocations PRIVATE ../base/arena.c)
target_compile_definitions(test_failed_allocations PRIVATE MD_ARENA_BLOCK_EACH)

add_library(inject_faults MODULE inject_faults.c)
set_target_properties(inject_faults PROPERTIES C_VISIBILITY_PRESET default)
target_compile_options(inject_faults PRIVATE -U_FORTIFY_SOURCE -fno-sanitize=all)

md_find_sources(cuda_double_sources *.c tests/cuda_double)
add_library(cuda_double MODULE ${cuda_double_sources})
target_include_directories(cuda_double PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(cuda_double PRIVATE -Wno-missing-prototypes)
target_compile_definitions(cuda_double PRIVATE
                           DOUBLE_DIALECT="${CMAKE_CURRENT_SOURCE_DIR}/cuda_double/dialect.h")
target_link_libraries(cuda_double PRIVATE m)
set_target_properties(cuda_double PROPERTIES C_VISIBILITY_PRESET default)

# ThreadSanitizer cannot share a program with AddressSanitizer, so this has its own copy of base/.
set(pool_sources pool.c clock.c arena.c allocator.c status.c number.c str.c)
list(TRANSFORM pool_sources PREPEND ../base/)
add_executable(check_pool check_pool.c ${pool_sources})
target_include_directories(check_pool PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(check_pool PRIVATE -fno-sanitize=all -fsanitize=thread)
target_link_options(check_pool PRIVATE -fno-sanitize=all -fsanitize=thread)
target_link_libraries(check_pool PRIVATE PkgConfig::CMOCKA Threads::Threads m)
add_test(NAME pool COMMAND check_pool)
