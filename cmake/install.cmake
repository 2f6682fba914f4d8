# What `cmake --install` and the Debian package hold. kiln finds share/kiln/pkgs from where its
# program is, so an installation can be moved.

add_custom_command(OUTPUT kiln.1 DEPENDS kiln VERBATIM
                   COMMAND ${CMAKE_COMMAND} -E env KILN_CONFIG=/dev/null $<TARGET_FILE:kiln>
                           help manual > kiln.1)
add_custom_target(manual ALL DEPENDS kiln.1)

install(TARGETS kiln DESTINATION bin)
# Whether a file is executable enters the hashes of the packages.
install(DIRECTORY pkgs DESTINATION share/kiln USE_SOURCE_PERMISSIONS)
install(DIRECTORY doc DESTINATION share/doc/kiln)
install(FILES README.md LICENSE DESTINATION share/doc/kiln)
install(FILES ${CMAKE_BINARY_DIR}/kiln.1 DESTINATION share/man/man1)
install(FILES src/completions/kiln.bash DESTINATION share/bash-completion/completions RENAME kiln)
install(FILES src/completions/kiln.fish DESTINATION share/fish/vendor_completions.d)
# Debian's zsh looks for packages' completions in a folder of its own.
install(CODE [[
  set(folder site-functions)
  if(CMAKE_INSTALL_PREFIX STREQUAL "/usr" AND EXISTS /etc/debian_version)
    set(folder vendor-completions)
  endif()]])
install(CODE "file(INSTALL \"${PROJECT_SOURCE_DIR}/src/completions/kiln.zsh\" RENAME _kiln
                   DESTINATION \"\${CMAKE_INSTALL_PREFIX}/share/zsh/\${folder}\")")

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The kiln maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "hermetic, reproducible builds of GPU software, without root")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "kiln evaluates packages written in the Nix language, builds them in a sandbox\nwith pinned toolchains, and shares the results through signed binary caches.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# dpkg-shlibdeps cannot see the libraries that are loaded on first use.
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "ca-certificates, libarchive13, libbz2-1.0, libcurl4, libedit2, libisal2, liblzma5, libyaml-0-2, zlib1g")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS git)
include(CPack)
