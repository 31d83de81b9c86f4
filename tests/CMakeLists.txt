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
