# shellcheck shell=bash disable=SC2034
# Big-endian, for POWER7. QEMU's own PMU counts cycles and instructions.
make_options=(ARCH=powerpc CROSS_COMPILE=powerpc64-linux-gnu-)
image=vmlinux

change_tree() {
	# pmukit needs only Unix sockets, and this file does not link without TCP.
	edit_file net/core/Makefile 's/ request_sock.o / /'
}
