# The manual's installation, and the .deb that `cpack` builds.
install(FILES LICENSE README.md TYPE DOC OPTIONAL)
install(DIRECTORY docs TYPE DOC)
install(PROGRAMS scripts/nightly TYPE BIN RENAME shardplan-nightly)
install(PROGRAMS scripts/slurm TYPE BIN RENAME shardplan-slurm)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The shardplan project")
set(CPACK_PACKAGE_DESCRIPTION
    "Finds the ways of sharding a model over a cluster that fit in device memory,\nand ranks them by speed and memory.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON) # and with them the scripts that run ldconfig
include(CPack)
