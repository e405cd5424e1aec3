# What `cpack` makes of the install() rules: a tarball and a .deb. The wheel is described in pyproject.toml.
set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_FILE_NAME flopstat-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "How close a CUDA program is to its GPU's peak FLOP/s")
set(CPACK_PACKAGE_CONTACT "flopstat developers")
set(CPACK_STRIP_FILES ON)
# Whatever the builder's umask, every user may enter the folders.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
"flopstat attaches to an unmodified program, times every kernel launch, counts
the floating-point operations of a few, and reports each kernel's FLOP/s
against the measured peak. Profiling needs NVIDIA's driver and CUPTI, installed
in any way. Reading a profile needs neither.")
# Only what is linked: the driver and CUPTI are loaded at run time, and often come from no Debian package.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

include(CPack)
