# shellcheck shell=bash disable=SC2034
# Big-endian, for POWER7. Linux is as it comes, and QEMU counts cycles and instructions.
make_options=(ARCH=powerpc CROSS_COMPILE=powerpc64-linux-gnu-)
image=vmlinux

change_tree() {
	:
}
