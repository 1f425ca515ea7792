# Completion for fish. The program knows its own options: see src/cli/completion.h.
function __tickline_complete
    set -l words (commandline --current-process --tokenize --cut-at-cursor)
    set -l token (commandline --current-token --cut-at-cursor)
    set -l option (string match --regex -- '^--[^=]*=' "$token")
    set -l typed (string replace --regex -- '^--[^=]*=' '' "$token")
    set -l before (string replace --regex -- '^(--[^=]*)=' '$1\n' $words[2..] $option | string match --invert '')
    set -l answer ($words[1] --complete $before "$typed" 2>/dev/null)
    switch "$answer[1]"
        case files
            set --append answer (__fish_complete_path "$typed")
        case folders
            set --append answer (__fish_complete_directories "$typed")
        case programs
            set --append answer (complete --do-complete "$typed")
    end
    string join \n -- "$option"$answer[2..]
end
complete --command tickline --no-files --arguments '(__tickline_complete)'
