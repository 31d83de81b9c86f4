# Completes commands and options from the program's own help, and everything else as files.
# shellcheck shell=bash

_mdconvert_commands() {
    "$1" --help 2>/dev/null | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'
}

_mdconvert_options() {
    "$1" "$2" --help 2>/dev/null | sed -n 's/^  \(-., \)\{0,1\}\(--[a-z-]*\).*/\2/p'
}

_mdconvert() {
    local program=$1 word=$2 previous=$3 command=convert words
    if ((COMP_CWORD > 1)) && _mdconvert_commands "$program" | grep -qxF -- "${COMP_WORDS[1]}"; then
        command=${COMP_WORDS[1]}
    fi
    if [[ $previous == --device ]]; then
        words="gpu npu $("$program" devices 2>/dev/null | cut -d' ' -f1)"
    elif [[ $word == -* ]]; then
        words=$(_mdconvert_options "$program" "$command")
    elif ((COMP_CWORD == 1)); then
        words=$(_mdconvert_commands "$program")
    fi
    mapfile -t COMPREPLY < <(compgen -W "${words-}" -- "$word")
    if ((COMP_CWORD == 1)) && [[ $word != -* ]]; then
        mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$word")
    fi
}

complete -o default -o filenames -F _mdconvert mdconvert
