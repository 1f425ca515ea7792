#compdef tickline
# Completion for zsh. The program knows its own options: see src/cli/completion.h.
local word
local -a before answer offers
for word in "${(@Q)words[2,CURRENT-1]}"; do
    [[ $word == --*=* ]] && before+=("${word%%=*}" "${word#*=}") || before+=("$word")
done
compset -P 1 '--*=' && before+=("${IPREFIX%=}")
answer=("${(@f)$(${~words[1]} --complete "${before[@]}" "$PREFIX" 2>/dev/null)}")
case $answer[1] in
files) _files ;;
folders) _files -/ ;;
programs) _command_names -e ;;
*)
    for word in $answer[2,-1]; do
        offers+=("${${word%$'\t'}/$'\t'/:}")
    done
    _describe tickline offers ;;
esac
