# Gives metadef::metadef, the shared library, and metadef::static. The second needs the development
# packages of libyaml, PCRE2, protobuf-c and Jansson.
include(${CMAKE_CURRENT_LIST_DIR}/metadef-targets.cmake)
