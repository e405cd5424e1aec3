# For rattler-build. scripts/packages runs it on the tarball, whose binaries need only glibc 2.28.
package:
  name: flopstat
  version: ${{ env.get("FLOPSTAT_VERSION") }}

source:
  path: ${{ env.get("FLOPSTAT_TARBALL") }}

build:
  script: cp -R bin include lib share "$PREFIX"
  dynamic_linking:
    binary_relocation: false

requirements:
  run:
    - __glibc >=2.28
    # The solver takes the one that suits the driver.
    - cuda-cupti >=12.6.80

tests:
  - script: flopstat --version

about:
  summary: How close a CUDA program is to its GPU's peak FLOP/s, kernel by kernel
