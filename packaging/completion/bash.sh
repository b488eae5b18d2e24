# shellcheck shell=bash disable=SC2034

# $2 is the end of the word that readline will replace: what follows a colon, "=" or open quote.
_pmukit() {
	local cur prev words cword kind candidates kept used candidate
	_init_completion -n =: || return
	local typed=${cur//[\'\"\\]/}
	_pmukit_complete "$typed" $((cword - 1)) "${words[@]//[\'\"]/}"

	case $kind in
	workload)
		# COMP_WORDS is also split at colons and "=", so count its pieces of the same text.
		local own offset=0
		printf -v own %s "${words[@]:0:used+1}"
		while [[ -n $own ]] && ((offset < COMP_CWORD)); do
			own=${own#"${COMP_WORDS[offset++]}"}
		done
		_command_offset "$offset"
		;;
	files) cur=${cur#"$kept"} && _filedir ;;
	folders) cur=${cur#"$kept"} && _filedir -d ;;
	*)
		local staying=${typed%"${2//\\/}"}
		while read -r candidate; do
			candidate=$kept$candidate
			COMPREPLY+=("${candidate:${#staying}}")
		done < <(awk -v start="${typed#"$kept"}" \
			'$0 != "" && substr(tolower($0), 1, length(start)) == tolower(start)' <<<"$candidates")
		[[ $kind == word ]] || compopt -o nospace
		;;
	esac
}

complete -F _pmukit pmukit
