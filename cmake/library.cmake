# libmetadef, static and shared. Both hold one object, in which every symbol but the public API is
# local, so that even the static one cannot clash with a program's own names.
set(whole ${PROJECT_BINARY_DIR}/metadef_whole.o)
set(whole_options -r -nostdlib)
if(MD_LTO)
    list(APPEND whole_options -O2 -fPIC -ffp-contract=off -flto)
    if(CMAKE_C_COMPILER_ID STREQUAL GNU)
        list(APPEND whole_options -flto=auto -flinker-output=nolto-rel)
    endif()
endif()
add_custom_command(OUTPUT ${whole}
                   COMMAND ${CMAKE_C_COMPILER} ${whole_options} -o ${whole} -Wl,--whole-archive
                           $<TARGET_FILE:metadef> $<TARGET_FILE:metadef_base> -Wl,--no-whole-archive
                   COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${whole}
                   DEPENDS metadef metadef_base VERBATIM)
add_custom_target(metadef_whole DEPENDS ${whole})

set(md_dependencies ${BASE_LIBRARIES_LIBRARIES} ${FORMAT_LIBRARIES_LIBRARIES} ${CMAKE_DL_LIBS} pthread m)
add_library(metadef_shared SHARED ${whole})
add_library(metadef_static STATIC ${whole})
target_link_libraries(metadef_shared PRIVATE PkgConfig::BASE_LIBRARIES PkgConfig::FORMAT_LIBRARIES
                                             Threads::Threads ${CMAKE_DL_LIBS} m)
target_link_options(metadef_shared PRIVATE LINKER:--no-undefined)
target_link_libraries(metadef_static INTERFACE ${md_dependencies})
set_target_properties(metadef_shared PROPERTIES EXPORT_NAME metadef)
set_target_properties(metadef_static PROPERTIES EXPORT_NAME static)
foreach(target IN ITEMS metadef_shared metadef_static)
    add_dependencies(${target} metadef_whole)
    target_include_directories(${target} INTERFACE $<INSTALL_INTERFACE:include>)
    set_target_properties(${target} PROPERTIES OUTPUT_NAME metadef LINKER_LANGUAGE C
                                               INTERPROCEDURAL_OPTIMIZATION OFF)
endforeach()
