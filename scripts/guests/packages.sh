# shellcheck shell=bash disable=SC2034
# The Debian 12 packages that the guests need.
host_packages=(
	python3-pytest cpio busybox-static qemu-system-x86 qemu-system-ppc qemu-system-arm qemu-system-misc
	gcc-powerpc64le-linux-gnu gcc-powerpc64-linux-gnu gcc-aarch64-linux-gnu gcc-s390x-linux-gnu
	libc6-dev-ppc64el-cross libc6-dev-ppc64-cross libc6-dev-arm64-cross libc6-dev-s390x-cross
	cmake dpkg-dev bzip2
)
# Unpacked for each guest, without their dependencies: name every library that pmukit loads,
# except the C library, which comes with the compiler.
sysroot_packages=(
	busybox-static libjson-c5 libjson-c-dev libelf1 libelf-dev libdw1 libdw-dev libiberty-dev
	libzstd1 libzstd-dev zlib1g zlib1g-dev liblzma5 liblzma-dev
	libbz2-1.0 libprotobuf-c1 libprotobuf-c-dev libevent-core-2.1-7 libevent-extra-2.1-7 libevent-dev
	libncursesw6 libtinfo6 libncurses6 libncurses-dev
)

# By Debian's name for the architecture.
declare -A triples=([ppc64el]=powerpc64le-linux-gnu [ppc64]=powerpc64-linux-gnu
	[arm64]=aarch64-linux-gnu [s390x]=s390x-linux-gnu)
# Of those that Debian 12 supports.
declare -A kernel_flavours=([ppc64el]='powerpc64le(-64k)?' [arm64]=arm64 [s390x]=s390x)
# What scripts/guests/kernel needs, beside the compilers above and Linux's source.
kernel_build_packages=(make flex bison bc libelf-dev)
