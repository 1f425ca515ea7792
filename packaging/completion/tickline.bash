# Completion for bash. The program knows its own options: see src/cli/completion.h.
_tickline() {
    local word words=() typed=$2 answer
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        [[ $word == = ]] || words+=("$word") # bash parts --option=value into three
    done
    mapfile -t answer < <("${1/#\~/$HOME}" --complete "${words[@]}" "$typed" 2>/dev/null)
    COMPREPLY=()
    for word in "${answer[@]:1}"; do
        COMPREPLY+=("${word%%$'\t'*}")
    done
    case ${answer[0]-} in
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
    programs)
        compopt -o filenames
        mapfile -t COMPREPLY < <(compgen -c -- "$typed") ;;
    esac
}
complete -F _tickline tickline
