cmake_minimum_required(VERSION 3.20)
project(convert_and_run LANGUAGES C)

find_package(metadef REQUIRED)
add_executable(convert_and_run convert_and_run.c)
target_link_libraries(convert_and_run PRIVATE metadef::metadef)
