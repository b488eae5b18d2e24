# shellcheck shell=bash disable=SC2034
# The Debian 12 packages that each job needs.
build_packages=(gcc libc6-dev meson ninja-build pkgconf libjson-c-dev xz-utils libdw-dev libelf-dev
	libiberty-dev libzstd-dev zlib1g-dev libprotobuf-c-dev protobuf-c-compiler
	libevent-dev libncurses-dev libcapstone-dev valgrind)
test_packages=(libcmocka-dev python3-pytest linux-perf locales util-linux zstd bzip2 g++ clang lld
	zsh bash-completion man-db dwz strace mold llvm golang-go nodejs debuginfod tmux
	libjemalloc2 libtcmalloc-minimal4 libmimalloc2.0)
integration_packages=(chromium chromium-driver python3-selenium fonts-dejavu-core golang-go prometheus
	openmpi-bin rustc nodejs default-jdk-headless debhelper build-essential git curl musl-tools
	postgresql redis-server redis-tools bolt-16 linux-source-6.12 systemd iproute2
	slurmd slurmctld slurm-client munge make flex bison libunwind-dev libtraceevent-dev)
bench_packages=(chromium chromium-driver python3-selenium
	libpfm4-dev linux-perf python3 time postgresql nodejs nginx-light wrk sqlite3
	linux-source-6.12 make g++ flex bison libunwind-dev libtraceevent-dev redis-server redis-tools tmux)
fuzz_packages=(clang libclang-rt-dev llvm libcmocka-dev python3-pytest)
lint_packages=(git clang-format clang-tidy shellcheck flake8 black mypy libcmocka-dev libpfm4-dev
	eslint node-typescript python3-selenium)
# Optional, as some architectures lack it: decoding x86 instructions for memory profiles.
decoder_package=libzydis-dev
# Optional: the events, descriptions and metrics of every CPU that Linux knows.
kernel_package=linux-source-6.12
