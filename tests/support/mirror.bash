# Fills the tests' mirror folder with this machine's own clients, so that the tests themselves need
# no network. Sourced by a suite's `prepare`, after install.bash.

MIRROR=$DEV_CACHE/mirror

# mirror_missing LOCK SECTION [PATTERN] prints "NAME VERSION PATH" for each absent archive of the
# packages whose names match.
mirror_missing() {
    local name version path
    jq -r --arg section "$2" --arg pattern "${3-}" '.[$section].packages // {} | to_entries[]
        | select(.key | test($pattern))
        | "\(.key) \(.value.version) \(.value.url | ltrimstr("mirror://") | sub("[?].*"; ""))"' "$1" |
        while read -r name version path; do
            [[ -e $MIRROR/$path ]] || echo "$name $version $path"
        done
}

# mirror_adopt FOLDER PATH moves the file of that name from anywhere in the folder to the mirror.
mirror_adopt() {
    local file
    file=$(find "$1" -type f -name "${2##*/}" -print -quit)
    [[ $file ]] || { echo "error: the download did not yield ${2##*/}" >&2 && return 1; }
    mkdir -p "$MIRROR/${2%/*}"
    chmod a+r "$file"
    mv "$file" "$MIRROR/$2"
}

# A folder on the mirror's file system, so that an archive arrives whole or not at all.
mirror_scratch() {
    mkdir -p "$MIRROR"
    mktemp -d "$DEV_CACHE/download.XXXXXX"
}

# mirror_conda LOCK [PATTERN]
mirror_conda() {
    local name version path build specifications=() paths=() scratch
    while read -r name version path; do
        build=${path##*-}
        build=${build%.conda}
        specifications+=("$name==$version=${build%.tar.bz2}") paths+=("$path")
    done < <(mirror_missing "$1" conda "${2-}")
    ((${#paths[@]})) || return 0
    need_micromamba
    echo "mirroring ${#paths[@]} conda packages of ${1##*/}" >&2
    scratch=$(mirror_scratch)
    CONDA_PKGS_DIRS=$scratch/packages micromamba create --yes --quiet --download-only --no-deps \
        --root-prefix "$scratch" --prefix "$scratch/prefix" --override-channels \
        --channel conda-forge "${specifications[@]}" >&2
    for path in "${paths[@]}"; do mirror_adopt "$scratch" "$path"; done
    rm -rf "$scratch"
}

# mirror_pypi LOCK [PATTERN]
mirror_pypi() {
    local name version path scratch python abi platform tags
    while read -r name version path; do
        need_python
        # The file's name ends in the tags that make pip choose it.
        [[ $path =~ -([^-]+)-([^-]+)-([^-]+)[.]whl$ ]]
        python=${BASH_REMATCH[1]} abi=${BASH_REMATCH[2]} platform=${BASH_REMATCH[3]%%.*}
        tags=(--platform "$platform" --abi "$abi" --ignore-requires-python)
        [[ $python != cp* ]] || tags+=(--python-version "${python#cp}")
        scratch=$(mirror_scratch)
        "$DEV_CACHE/python/bin/pip" download --quiet --no-deps --only-binary=:all: "${tags[@]}" \
            --dest "$scratch" "$name==$version" >&2
        mirror_adopt "$scratch" "$path"
        rm -rf "$scratch"
    done < <(mirror_missing "$1" pypi "${2-}")
}

# What python.buildPackage and its wheels take, with setuptools or scikit-build-core. The lock has
# three times as many, and each costs a run of pip.
mirror_python_tools() {
    local names
    names=$(jq -r '.pypi.packages as $all | ["auditwheel", "build", "installer", "pybind11", "scikit-build-core", "setuptools", "wheel"]
        | [.[] | recurse($all[.].depends[])] | unique | join("|")' pkgs/locks/python-tools.lock)
    mirror_pypi pkgs/locks/python-tools.lock "^($names)\$"
}

# mirror_pypi_source PROJECT/NAME-VERSION.tar.gz
mirror_pypi_source() {
    [[ ! -e $MIRROR/pypi/$1 ]] || return 0
    local project=${1%/*} version=${1##*-} scratch
    need_python
    scratch=$(mirror_scratch)
    "$DEV_CACHE/python/bin/pip" download --quiet --no-deps --no-binary "$project" \
        --dest "$scratch" "$project==${version%.tar.gz}" >&2
    mirror_adopt "$scratch" "pypi/$1"
    rm -rf "$scratch"
}

# mirror_debian_file pool/... takes any file of Debian's main archive.
mirror_debian_file() {
    [[ ! -e $MIRROR/debian/$1 ]] || return 0
    local scratch
    # Asking apt takes a second, and a lock has a hundred files.
    DEBIAN_MIRROR=${DEBIAN_MIRROR:-$(debian_mirror)}
    scratch=$(mirror_scratch)
    /usr/lib/apt/apt-helper -qq -o "APT::Sandbox::User=$(id -un)" download-file \
        "$DEBIAN_MIRROR$1" "$scratch/${1##*/}" >&2
    mirror_adopt "$scratch" "debian/$1"
    rm -rf "$scratch"
}

# mirror_debian LOCK [PATTERN]
mirror_debian() {
    local name version path
    while read -r name version path; do
        mirror_debian_file "${path#debian/}"
    done < <(mirror_missing "$1" debian "${2-}")
}
