# Builds outside mdconvert's tree. With -DCMAKE_INCLUDE_PATH=DIR, the header may be anywhere.
cmake_minimum_required(VERSION 3.20)
project(fpga LANGUAGES C)

find_path(METADEF_INCLUDE metadef_plugin.h REQUIRED)
add_library(fpga MODULE fpga.c)
target_include_directories(fpga PRIVATE ${METADEF_INCLUDE})
target_link_libraries(fpga PRIVATE m)
configure_file(fpga.plugin.yaml fpga.plugin.yaml COPYONLY)

install(TARGETS fpga DESTINATION lib/mdconvert/plugins)
install(FILES fpga.plugin.yaml DESTINATION lib/mdconvert/plugins)
