# Sources are found, not listed, so that adding an operator, a rule or a format is one new file.
set(MD_GENERATED ${PROJECT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${MD_GENERATED})
find_program(PROTOC_C protoc-c REQUIRED)

# Sets `result` to the files that match `pattern` under the folders that follow.
function(md_find_sources result pattern)
    list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/)
    list(TRANSFORM ARGN APPEND /${pattern})
    file(GLOB_RECURSE found CONFIGURE_DEPENDS ${ARGN})
    set(${result} ${found} PARENT_SCOPE)
endfunction()

# formats/x/y.proto becomes the header "formats/x/y.pb-c.h" and its source.
function(md_compile_schemas result)
    md_find_sources(schemas *.proto formats)
    foreach(schema IN LISTS schemas)
        file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${schema})
        string(REGEX REPLACE "\\.proto$" ".pb-c" stem ${MD_GENERATED}/${name})
        add_custom_command(OUTPUT ${stem}.c ${stem}.h
                           COMMAND ${PROTOC_C} --c_out=${MD_GENERATED} ${name}
                           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
                           DEPENDS ${schema} VERBATIM)
        list(APPEND generated ${stem}.c ${stem}.h)
    endforeach()
    set(${result} ${generated} PARENT_SCOPE)
endfunction()

# The YAML under `folder` becomes the table `symbol` of base/embedded.h.
function(md_embed_yaml result symbol folder)
    md_find_sources(files *.yaml ${folder})
    set(output ${MD_GENERATED}/${symbol}.c)
    add_custom_command(OUTPUT ${output}
                       COMMAND embed ${symbol} ${folder} ${output}
                       WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
                       DEPENDS embed ${files} VERBATIM)
    set(${result} ${output} PARENT_SCOPE)
endfunction()

# The files that follow, joined, become the C string `symbol`. Its source is appended to `sources`.
function(md_embed_text sources symbol folder)
    list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/${folder}/)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
    set(literal "")
    foreach(path IN LISTS ARGN)
        file(READ ${path} digits HEX)
        string(REGEX REPLACE "(..)" "\\\\x\\1" escaped ${digits})
        string(APPEND literal "\n    \"${escaped}\"")
    endforeach()
    set(output ${MD_GENERATED}/${symbol}.c)
    file(CONFIGURE OUTPUT ${output} CONTENT "const char @symbol@[] =@literal@;\n" @ONLY)
    set(${sources} ${${sources}} ${output} PARENT_SCOPE)
endfunction()

# backends/gpu/kernels/NAME.cl becomes the C string md_gpu_NAME_source, and each driver's dialect.cl
# becomes md_DRIVER_dialect. Their sources are appended to `sources`.
function(md_embed_kernels sources)
    md_find_sources(kernels *.cl backends/gpu/kernels)
    foreach(kernel IN LISTS kernels)
        get_filename_component(name ${kernel} NAME_WE)
        md_embed_text(embedded md_gpu_${name}_source backends/gpu/kernels ${name}.cl)
    endforeach()
    foreach(driver cuda opencl)
        md_embed_text(embedded md_${driver}_dialect backends/gpu/${driver} dialect.cl)
    endforeach()
    set(${sources} ${${sources}} ${embedded} PARENT_SCOPE)
endfunction()
