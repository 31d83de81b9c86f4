# What `cmake --install` and `cpack` give.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set_target_properties(metadef_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
install(TARGETS mdconvert)
install(TARGETS metadef_shared metadef_static EXPORT metadef-targets)
install(FILES include/metadef.h include/metadef_plugin.h TYPE INCLUDE)
install(DIRECTORY DESTINATION lib/mdconvert/plugins)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/metadef)
write_basic_package_version_file(metadef-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT metadef-targets NAMESPACE metadef:: DESTINATION ${package_folder})
install(FILES packaging/metadef-config.cmake ${PROJECT_BINARY_DIR}/metadef-config-version.cmake
        DESTINATION ${package_folder})

file(RELATIVE_PATH md_pc_to_prefix /prefix/${CMAKE_INSTALL_LIBDIR}/pkgconfig /prefix)
list(TRANSFORM md_dependencies PREPEND -l OUTPUT_VARIABLE md_private_flags)
list(JOIN md_private_flags " " md_private_flags)
configure_file(packaging/metadef.pc.in metadef.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/metadef.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(NOT CMAKE_CROSSCOMPILING)
    add_custom_command(OUTPUT mdconvert.1 COMMAND mdconvert --man-page > mdconvert.1
                       DEPENDS mdconvert VERBATIM)
    add_custom_target(man_page ALL DEPENDS mdconvert.1)
    install(FILES ${PROJECT_BINARY_DIR}/mdconvert.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
install(FILES packaging/mdconvert.bash RENAME mdconvert
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES packaging/_mdconvert DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)
install(DIRECTORY schemas DESTINATION ${CMAKE_INSTALL_DATADIR}/mdconvert OPTIONAL)
install(DIRECTORY docs examples TYPE DOC)
install(FILES README.md TYPE DOC)
install(FILES LICENSE RENAME copyright TYPE DOC)
add_custom_target(installable DEPENDS mdconvert metadef_shared metadef_static man_page)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The mdconvert authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Model converter whose every rewrite can be reviewed and undone")
set(CPACK_PACKAGE_DESCRIPTION "It reads ONNX, TFLite, TensorFlow, Caffe and PyTorch exports, and
writes YAML to review or ONNX, or runs them. This package has the program,
libmetadef and its headers.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
# These are opened on first use, so no tool can find them.
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "libarchive13 | libarchive13t64, libpng16-16 | libpng16-16t64, libturbojpeg0 | libturbojpeg")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "graphviz, ocl-icd-libopencl1")
include(CPack)
