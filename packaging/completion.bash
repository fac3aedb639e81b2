# Completion for hexsim, hexsim-test and hexsim-merge. It learns the options and their choices from --help.

_hexsim_options() {
    "${1/#\~/$HOME}" --help 2>/dev/null | sed -nE 's/^  (-., )?(--([^ ]| [^ ])*).*/\2/p' | grep -oE -- '--[^ ,]+'
}

_hexsim() {
    local cur prev words cword split i
    _init_completion -s || return
    local options=$(_hexsim_options "$1")

    # What follows hexsim's PROGRAM is the program's own.
    for ((i = 1; i < cword; i++)); do
        [[ $1 == *-test || $1 == *-merge || ${words[i]} == -* || $options == *"${words[i - 1]}="* ]] || { _filedir; return; }
    done

    local value=$(sed -nE "s/^${prev//[^a-z-]/}\[?=([^]]*).*/\1/p" <<<"$options")
    if [[ $value && ($split == true || $options == *"$prev="*) ]]; then
        case $value in
        FILE) _filedir ;;
        DIR) _filedir -d ;;
        *'|'*) mapfile -t COMPREPLY < <(compgen -W "${value//|/ }" -X ... -- "$cur") ;;
        esac
    elif [[ $cur == -* ]]; then
        mapfile -t COMPREPLY < <(compgen -W "$(sed 's/\[.*//; s/=.*/=/' <<<"$options")" -- "$cur")
        [[ ${COMPREPLY-} == *= ]] && compopt -o nospace
    else
        _filedir
    fi
}

complete -F _hexsim hexsim hexsim-test hexsim-merge
