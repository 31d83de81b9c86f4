cmake_minimum_required(VERSION 3.20)
project(mdconvert VERSION 0.1.0 LANGUAGES C)

option(MD_LTO "Optimise across files when linking" ON)
option(MD_TESTS "Build the unit tests" ON)
option(MD_FUZZING "Leave out the devices, which the fuzzer does not link" OFF)
if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ${MD_LTO})
# Assertions stay in: stopping at a bug of ours is better than a wrong answer.
set(CMAKE_C_FLAGS_RELEASE -O2)

add_compile_definitions(_GNU_SOURCE MD_VERSION="${PROJECT_VERSION}")
# Without -ffp-contract=off, a folded constant would depend on the processor.
add_compile_options(-Wall -Wextra -Werror -Wstrict-prototypes -Wmissing-prototypes -Wvla
                    -Wno-unused-parameter -Wno-missing-field-initializers -ffp-contract=off)

find_package(PkgConfig REQUIRED)
pkg_check_modules(BASE_LIBRARIES REQUIRED IMPORTED_TARGET yaml-0.1 libpcre2-8)
pkg_check_modules(FORMAT_LIBRARIES REQUIRED IMPORTED_TARGET libprotobuf-c jansson)
find_package(Threads REQUIRED)
include(cmake/sources.cmake)
include(cmake/loops.cmake)

md_find_sources(base_sources *.c base)
add_library(metadef_base STATIC ${base_sources})
target_include_directories(metadef_base PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(metadef_base PUBLIC PkgConfig::BASE_LIBRARIES Threads::Threads m)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    # LTO would hand the flag on to the link of the whole program.
    set_source_files_properties(base/hash_wide.c PROPERTIES COMPILE_OPTIONS "-mavx2;-fno-lto")
endif()

add_executable(embed tools/embed.c)
target_link_libraries(embed PRIVATE metadef_base)

md_find_sources(library_sources *.c ir formats importers patterns exporters backends pipeline
                api)
if(MD_FUZZING)
    list(FILTER library_sources EXCLUDE REGEX "/backends/(cpu|gpu|npu)/")
else()
    md_compile_loops(library_sources)
endif()
md_compile_schemas(schema_sources)
md_embed_yaml(operator_source md_embedded_operators ir/ops)
md_embed_yaml(rule_source md_embedded_rules rules)
md_embed_text(library_sources md_page_markup exporters/html/page page.html)
md_embed_text(library_sources md_page_style exporters/html/page page.css)
md_embed_text(library_sources md_page_script exporters/html/page
              elements.js model.js diagram.js rewrites.js graph.js main.js)
md_embed_kernels(library_sources)
set_source_files_properties(pipeline/plugins/catalog.c PROPERTIES COMPILE_DEFINITIONS
    "MD_PREFIX=\"${CMAKE_INSTALL_PREFIX}\";MD_PLUGIN_FOLDER=\"lib/mdconvert/plugins\"")
add_library(metadef STATIC ${library_sources} ${schema_sources} ${operator_source} ${rule_source})
set_target_properties(metadef PROPERTIES OUTPUT_NAME metadef_inner)
target_include_directories(metadef SYSTEM PUBLIC ${MD_GENERATED})
target_link_libraries(metadef PUBLIC metadef_base PkgConfig::FORMAT_LIBRARIES)

md_find_sources(cli_sources *.c cli)
add_executable(mdconvert ${cli_sources})
target_link_libraries(mdconvert PRIVATE metadef)

include(cmake/library.cmake)
if(SKBUILD)
    include(cmake/wheel.cmake)
else()
    include(cmake/install.cmake)
endif()

if(MD_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
