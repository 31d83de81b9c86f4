# What scikit-build-core puts into the Python package.
pkg_check_modules(LIBARCHIVE REQUIRED IMPORTED_TARGET libarchive)
add_library(metadef_archive MODULE packaging/archive_link.c)
target_link_options(metadef_archive PRIVATE LINKER:--no-as-needed)
target_link_libraries(metadef_archive PRIVATE PkgConfig::LIBARCHIVE)
install(TARGETS mdconvert metadef_shared metadef_archive DESTINATION mdconvert)
