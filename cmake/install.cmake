# What `cmake --install` writes. kiln finds share/kiln/pkgs from where its program is, so an
# installation can be moved.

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
install(FILES src/completions/kiln.zsh DESTINATION share/zsh/site-functions RENAME _kiln)
