# Runs the examples of a page of the manual, in the working directory. Load it after common.
#
# A block opened with ```LANGUAGE file=NAME is written to that file. In a ```console block, a line
# that starts with "$ " is run and must succeed, and each line after it must be a line of what it
# printed, where … matches anything.

assert_shows() {
    local pattern line
    printf -v pattern %q "${2//…/ELLIPSIS}"
    while IFS= read -r line; do
        eval "[[ \$line == ${pattern//ELLIPSIS/*} ]]" && return
    done <<<"$1"
    printf 'expected a line like: %s\nin: %s\n' "$2" "$1" >&2
    return 1
}

# follow_page FILE prints how many commands it ran.
follow_page() {
    local line block='' file printed count=0
    while IFS= read -ru 4 line; do
        case $block:$line in
        :'```console') block=console ;;
        :'```'*' file='*)
            block=file file=${line#* file=}
            mkdir -p "$(dirname "$file")"
            : >"$file"
            ;;
        :'```'*) block=other ;;
        *:'```') block='' ;;
        file:*) printf '%s\n' "$line" >>"$file" ;;
        console:'$ cd '* | console:'$ export '*) eval "${line#'$ '}" && count=$((count + 1)) || return ;;
        console:'$ '*)
            printed=$(bash -c "${line#'$ '}" 2>&1) || { printf '%s\n' "$line" "$printed" >&2 && return 1; }
            count=$((count + 1))
            ;;
        console:*) assert_shows "$printed" "$line" || return ;;
        esac
    done 4<"$1"
    echo "$count"
}

# follow FILE checks that all of its commands ran, and did what it shows.
follow() {
    run -0 follow_page "$1"
    # shellcheck disable=SC2154 # `run` sets it
    assert_equal "$output" "$(grep -c '^\$ ' "$1")"
}

# sections PAGE HEADING... prints those of its second-level sections.
sections() {
    local heading
    for heading in "${@:2}"; do
        awk -v wanted="## $heading" '/^## / { inside = $0 == wanted } inside { print; found = 1 } END { exit !found }' "$PROJECT/$1" || return
    done
}
