# Builds outside mdconvert's tree. With -DCMAKE_INCLUDE_PATH=DIR, the header may be anywhere.
cmake_minimum_required(VERSION 3.20)
project(snake LANGUAGES C)

find_path(METADEF_INCLUDE metadef_plugin.h REQUIRED)
add_library(snake MODULE snake.c)
target_include_directories(snake PRIVATE ${METADEF_INCLUDE})
target_link_libraries(snake PRIVATE m)
configure_file(snake.plugin.yaml snake.plugin.yaml COPYONLY)

install(TARGETS snake DESTINATION lib/mdconvert/plugins)
install(FILES snake.plugin.yaml DESTINATION lib/mdconvert/plugins)
