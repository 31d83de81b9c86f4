# The CPU's inner loops are compiled once for each instruction set; see backends/cpu/isa.h.
set(MD_PORTABLE_LANES 4 CACHE STRING "The width of the portable vectors: 16 tries AVX-512's shapes")
add_compile_definitions(MD_PORTABLE_LANES=${MD_PORTABLE_LANES})

set(md_instruction_sets portable)
set(md_flags_portable -Wno-psabi)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    list(PREPEND md_instruction_sets avx2 avx512)
    set(md_flags_avx2 -DMD_FOR_AVX2 -mavx2 -mbmi -mfma -mf16c)
    set(md_flags_avx512 -DMD_FOR_AVX512 -mavx512f -mavx512bw -mavx512dq -mavx512vl -mfma -mf16c)
endif()

# Replaces the loops in the list `sources` by their objects.
function(md_compile_loops sources)
    md_find_sources(loops *.c backends/cpu/loops)
    set(result ${${sources}})
    list(FILTER result EXCLUDE REGEX "/backends/cpu/loops/")
    set(is_linted ON) # clang-tidy reads a file once for each command that it finds.
    foreach(name IN LISTS md_instruction_sets)
        add_library(loops_${name} OBJECT ${loops})
        target_include_directories(loops_${name} PRIVATE ${PROJECT_SOURCE_DIR})
        target_compile_options(loops_${name} PRIVATE ${md_flags_${name}} -fno-math-errno -fopenmp-simd)
        # They are reached only through tables, so LTO has nothing to gain.
        set_target_properties(loops_${name} PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF
                              POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden
                              EXPORT_COMPILE_COMMANDS ${is_linted})
        list(APPEND result $<TARGET_OBJECTS:loops_${name}>)
        set(is_linted OFF)
    endforeach()
    set(${sources} ${result} PARENT_SCOPE)
endfunction()
