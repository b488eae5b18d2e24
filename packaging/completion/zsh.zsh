
_pmukit() {
	local kind candidates kept used
	_pmukit_complete "${(Q)PREFIX}" $((CURRENT - 2)) "${(@Q)words}"
	[[ -z $kept ]] || compset -P "${(b)kept}" || compset -P "${(b)${(q)kept}}"

	case $kind in
	workload)
		shift $((used + 1)) words
		((CURRENT -= used + 1))
		_normal
		;;
	files) _files ;;
	folders) _files -/ ;;
	word) compadd -- ${(f)candidates} ;;
	item) compadd -S '' -M 'm:{a-zA-Z}={A-Za-z}' -- ${(f)candidates} ;;
	esac
}

_pmukit "$@"
