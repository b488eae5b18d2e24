# shellcheck shell=bash disable=SC2034
# Completion for pmukit. This part runs in both bash and zsh. It holds no list of commands, options
# or events: it asks the program.

# Reads --help, and prints each option as "LETTER NAME ARGUMENT", with "." for no letter.
_pmukit_options() {
	sed -nE 's/^      --/  -., --/; s/^  -(.), (--[a-zA-Z0-9-]+)( [^ ]+)?.*/\1 \2\3/p'
}

# Reads --help, and prints the commands that it lists or that its usage lines spell out.
_pmukit_commands() {
	sed -nE '/^Commands:/,/^$/s/^  ([^ ]+).*/\1/p
		1,/^$/s/^.{6} pmukit [a-z]+ ([a-z]+) (\[--[a-z]+\]|[A-Z]+)( [A-Z]+)?$/\1/p'
}

# Usage: _pmukit_list KEYS ARGUMENT... Prints the strings that `list --json` has under those keys.
_pmukit_list() {
	"$program" list --json "${@:2}" 2>/dev/null </dev/null |
		grep -oE "\"($1)\": (\[[^]]*\]|\"[^\"]*\")" |
		awk -F '"' '{ for (i = 4; i < NF; i += 2) if ($i != "") print $i }'
}

# Usage: _pmukit_read_option WORD. If it names an option that takes a value, sets `option` to
# "NAME ARGUMENT" and `value` to the part of the value that is in the word.
_pmukit_read_option() {
	local letters=${1#-}
	option='' value=''
	if [[ $1 == --* ]]; then
		option=$(awk -v name="${1%%=*}" '$2 == name && $3 { print $2, $3 }' <<<"$options")
		[[ $1 != *=* ]] || value=${1#*=}
		return 0
	fi
	while [[ -n $letters && -z $option ]]; do
		option=$(awk -v letter="${letters:0:1}" '$1 == letter && $3 { print $2, $3 }' <<<"$options")
		letters=${letters:1}
	done
	value=$letters
}

# Usage: _pmukit_read_machine WORD... In some commands --cpu is a list of CPU numbers, not a model.
_pmukit_read_machine() {
	[[ $options == *'--cpu NAME'* ]] || return 0
	while (($#)); do
		case $1 in
		--cpu | --sysroot) machine+=("$1=${2/#\~/$HOME}") ;;
		--cpu=* | --sysroot=*) machine+=("$1") ;;
		--) break ;;
		esac
		shift
	done
}

# Usage: _pmukit_offer_value. Completes `value`, which ends `current`, for `option`.
_pmukit_offer_value() {
	kind=item
	case $option in
	'--event '*)
		value=${value##*[,\{]}
		candidates=$(_pmukit_list 'event|alias' "${machine[@]}")
		;;
	'--metrics '*)
		value=${value##*,}
		candidates=$(_pmukit_list 'name|groups' --metrics "${machine[@]}")
		;;
	'--cpu NAME') kind=word candidates=$(_pmukit_list name --cpus) ;;
	*'|'*) kind=word candidates=$(tr '|' '\n' <<<"${option#* }") ;;
	*' FILE') kind=files ;;
	*' DIR') kind=folders ;;
	esac
	kept=${current%"$value"}
}

_pmukit_offer() {
	if [[ -z $option && $current == -* ]]; then
		_pmukit_read_option "$current"
		if [[ -z $option || ($current == --* && $current != *=*) || -z ${current#-?} ]]; then
			candidates=$(cut -d ' ' -f 2 <<<"$options" && echo --help)
			return 0
		fi
	elif [[ -n $option ]]; then
		value=$current
	elif [[ -n $subcommands ]]; then
		candidates=$subcommands
		return 0
	elif [[ $help == *' COMMAND [ARGUMENTS]'* ]]; then
		kind=workload
		return 0
	elif [[ ${chosen[*]} == encode || ${chosen[*]} == list ]]; then
		option='--event LIST' value=$current
	else
		kind=files
		return 0
	fi
	_pmukit_offer_value
}

# Usage: _pmukit_complete CURRENT COUNT PROGRAM WORD... COUNT of the WORDs stand before the cursor.
# Sets `kind`: word, item (of a list, so no space follows), files, folders or workload;
# `candidates`, one a line; `kept`, the start of CURRENT that they follow; and `used`, the number
# of WORDs before the workload.
_pmukit_complete() {
	local current=$1 count=$2 program=${3/#\~/$HOME}
	local help options='' subcommands option='' value='' word
	local -a chosen=() machine=()
	shift 3
	kind=word candidates='' kept='' used=0
	help=$("$program" --help 2>/dev/null)
	subcommands=$(_pmukit_commands <<<"$help")

	for word in "$@"; do
		((used < count)) || break
		if [[ -n $option ]]; then
			option=''
		elif [[ $word == -?* && $word != -- ]]; then
			_pmukit_read_option "$word"
			[[ -z $value && $word != *=* ]] || option=''
		elif [[ -n $subcommands && $word != help ]]; then
			grep -qxF -e "$word" <<<"$subcommands" || return 0
			chosen+=("$word")
			subcommands=''
			if [[ $help == *$'\nCommands:'* ]]; then
				help=$("$program" "${chosen[@]}" --help 2>/dev/null)
				options=$(_pmukit_options <<<"$help")
				subcommands=$(_pmukit_commands <<<"$help")
			fi
		elif [[ $help == *' COMMAND [ARGUMENTS]'* ]]; then
			[[ $word != -- ]] || used=$((used + 1))
			kind=workload
			return 0
		fi
		used=$((used + 1))
	done
	_pmukit_read_machine "$@"
	_pmukit_offer
}
