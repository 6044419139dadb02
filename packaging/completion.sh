# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Bash completion for the tools, from what their help lists.

_strait() {
	local program=${COMP_WORDS[0]} word=${COMP_WORDS[COMP_CWORD]} commands command='' typed choices
	commands=$("$program" --help | sed -nE '/^S(ubcommands|UBCOMMANDS):/,$ s/^  ([a-z]+) .*/\1/p')
	for typed in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
		[[ -n $command || $'\n'$commands$'\n' != *$'\n'"$typed"$'\n'* ]] || command=$typed
	done

	if [[ $word == -* ]]; then
		choices=$("$program" ${command:+"$command"} --help | grep -oE -- '--[a-z][a-z-]+')
		[[ $program != *straitctl ]] || choices+=' --json --config'
	elif [[ -z $command && ! ${COMP_WORDS[COMP_CWORD - 1]} =~ ^--(config|save|check)$ ]]; then
		choices=$commands
	else
		return 0 # a file
	fi
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word" | sort -u)
}

complete -o default -F _strait straitctl strait-bench strait-link
