# What scikit-build-core puts into the Python package.
pkg_check_modules(CARRIED_LIBRARIES REQUIRED IMPORTED_TARGET libarchive libpng16 libturbojpeg)
add_library(metadef_links MODULE packaging/links.c)
target_link_options(metadef_links PRIVATE LINKER:--no-as-needed)
target_link_libraries(metadef_links PRIVATE PkgConfig::CARRIED_LIBRARIES)
install(TARGETS mdconvert metadef_shared metadef_links DESTINATION mdconvert)
