# Completion for jobdoctor, for bash 4.2 and later. With the bash-completion package, the job's own
# command is completed too.
# shellcheck shell=bash

_jobdoctor_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "$current")
}

_jobdoctor_offer_names() {
    compopt -o filenames
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -A "$1" -- "$current")
}

_jobdoctor_value() {
    case $1 in
    --format) _jobdoctor_offer "text json html" ;;
    --suite) _jobdoctor_offer parboil ;;
    --only) _jobdoctor_offer "sgemm stencil spmv histo lbm mri-q cutcp tpacf bfs sad mri-gridding" ;;
    --root) _jobdoctor_offer_names directory ;;
    --env) _jobdoctor_offer_names export ;;
    --timeout | --stress) ;;
    *) _jobdoctor_offer_names file ;;
    esac
}

_jobdoctor_options() {
    local own
    case $1 in
    check) own="--app --allocate --tree --env --root" ;;
    libs) own="--tree --env --root --loaded-by" ;;
    run) own="--check-gpu --messages --app" ;;
    gpu) own="--suite --only --stress --baseline --app" ;;
    esac
    _jobdoctor_offer "${own-} --format --output --timeout --strict --help --version"
}

# The job's command begins at word $1.
_jobdoctor_job() {
    if declare -F _command_offset >/dev/null; then
        _command_offset "$1"
    elif (($1 == COMP_CWORD)); then
        _jobdoctor_offer_names command
    else
        _jobdoctor_offer_names file
    fi
}

_jobdoctor() {
    local current=$2 verbs="check libs run gpu explain show" verb='' at word
    COMPREPLY=()
    for ((at = 1; at < COMP_CWORD; at++)); do
        word=${COMP_WORDS[at]}
        case $word in
        --format | --output | -o | --timeout | --app | --env | --root | --loaded-by | --suite | \
            --only | --stress | --baseline)
            # bash makes a word of each "=".
            ((++at))
            if [[ ${COMP_WORDS[at]} == = ]]; then ((++at)); fi
            if ((at >= COMP_CWORD)); then
                _jobdoctor_value "$word"
                return
            fi
            ;;
        = | :) ((++at)) ;;
        --)
            ((++at))
            break
            ;;
        -*) ;;
        *)
            if [[ ! $verb && " $verbs " == *" $word "* ]]; then
                verb=$word
            elif [[ $verb != libs && $verb != show && $verb != explain ]]; then
                break
            fi
            ;;
        esac
    done

    if [[ $current == -* && ${word-} != -- ]] && ((at >= COMP_CWORD)); then
        _jobdoctor_options "${verb:-check}"
    elif [[ $verb == libs || $verb == show ]]; then
        _jobdoctor_offer_names file
    elif [[ $verb == explain ]]; then
        _jobdoctor_offer "$("${1/#\~\//$HOME/}" explain 2>/dev/null | cut -d ' ' -f 1)"
        _jobdoctor_offer_names file
    elif [[ ! $verb && ${word-} != -- ]] && ((at >= COMP_CWORD)); then
        _jobdoctor_offer "$verbs"
        # Every command would hide the few verbs.
        if [[ $current ]]; then _jobdoctor_offer_names command; fi
    elif ((at <= COMP_CWORD)); then
        _jobdoctor_job "$at"
    fi
}

complete -F _jobdoctor jobdoctor
