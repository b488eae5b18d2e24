# shellcheck shell=bash
# Installing and building, for the other scripts.
#   PMUKIT_BUILD    the build folder (default: build)
#   PMUKIT_OPTIONS  Meson options, such as -Dkernel_source=none

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
build=$(realpath -m "${PMUKIT_BUILD:-$root/build}")
export PMUKIT_BUILD=$build
# Debian's profile names a public server, which no test or benchmark may ask.
unset DEBUGINFOD_URLS
# shellcheck source=scripts/packages.sh
source "$root/scripts/packages.sh"

say() {
	echo "pmukit: $*" >&2
}

is_debian() {
	command -v dpkg-query >/dev/null && grep -qsx 'ID=debian' /etc/os-release
}

is_configured() {
	[[ -f $build/build.ninja ]]
}

apt_get() {
	# SYSTEMD_OFFLINE keeps a package such as prometheus from starting its server as it installs.
	local command=(env DEBIAN_FRONTEND=noninteractive SYSTEMD_OFFLINE=1
		apt-get -qq -o DPkg::Lock::Timeout=120 "$@")
	if (($(id -u) != 0)); then
		command=(sudo "${command[@]}")
	fi
	"${command[@]}"
}

install_missing() {
	local package installed missing=()
	installed=$(dpkg-query -W -f '<${db:Status-Status} ${Package}>' "$@" 2>/dev/null) || true
	for package; do
		[[ $installed == *"<installed $package>"* ]] || missing+=("$package")
	done
	((${#missing[@]})) || return 0

	say "installing ${missing[*]}"
	if [[ ! -v lists_updated ]]; then
		# One unreachable source fails the update, though the others may have all we need.
		apt_get update || true
		lists_updated=yes
	fi
	apt_get install -y --no-install-recommends "${missing[@]}"
}

# A failure is not final: what is needed may have been installed some other way.
install_packages() {
	if ! is_debian; then
		is_configured || say "this is not Debian; install your equivalents of: $*" \
			"(and pass a Linux source tree as PMUKIT_OPTIONS=-Dkernel_source=DIR)"
	elif ! install_missing "$@"; then
		say "could not install those packages; trying without them"
	fi
}

# Tried once for each build folder, so that a machine which cannot have it is not slowed every time.
install_optional() {
	if is_configured || ! is_debian; then
		return 0
	fi
	install_missing "$decoder_package" ||
		say "$decoder_package is not available, so timer-mode memory recordings cannot be read"
	[[ ${PMUKIT_OPTIONS:-} != *kernel_source=* ]] || return 0
	install_missing "$kernel_package" ||
		say "$kernel_package is not available, so the build goes on without it:" \
			"POWER7, POWER8, Broadwell and zEC12 work, with no descriptions or metrics"
}

# What Meson looks at only when it configures.
configure_inputs() {
	echo "${PMUKIT_OPTIONS:-}" /usr/src/linux-source-* /usr/include/{cmocka.h,perfmon}*
}

configure() {
	local inputs options
	inputs=$(configure_inputs)
	read -ra options <<<"${PMUKIT_OPTIONS:-}"
	if is_configured; then
		[[ -f $build/.inputs && $(<"$build/.inputs") == "$inputs" ]] && return 0
		options+=(--reconfigure)
	fi
	meson setup "${options[@]}" "$build" "$root" && echo "$inputs" >"$build/.inputs"
}

# Silent when there is nothing to do, since stderr is where `stat` prints its counts.
compile() {
	[[ $(ninja -C "$build" -n "$@") == *"no work to do"* ]] || ninja -C "$build" "$@"
}

# Everything that is built by default, except the test programs.
compile_product() {
	local targets
	mapfile -t targets < <(ninja -C "$build" -t query all | sed -n '/outputs:/q; /tests\/\|-prereq/d; s/^    //p')
	compile "${targets[@]}"
}

# Usage: prepare STEP [PACKAGE...]. Installs, configures and runs STEP, one caller at a time, and
# leaves stdin and stdout to the program. A failure exits with 125, which no verdict uses.
prepare() {
	local step=$1
	shift
	mkdir -p "$build" && {
		flock 9
		install_packages "${build_packages[@]}" "$@"
		install_optional
		configure && "$step"
	} 9<"$build" </dev/null >&2 && return 0
	say "the build failed"
	exit 125
}
