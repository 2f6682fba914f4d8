# Makes a prefix of $kiln that runs from any folder, with its libraries in lib/kiln.
# shellcheck disable=SC2154,SC2016 # The derivation sets the variables, and the loader expands $ORIGIN.

mkdir -p "$out"/{bin,lib/kiln,share/kiln}
cp -r --no-preserve=mode "$kiln"/share/{bash-completion,doc,fish,man,zsh} "$out/share"

# pip would compile the set's Python files in place, which would change the hashes of its packages.
tar --create --gzip --sort=name --mtime=@1 --owner=0 --group=0 --numeric-owner \
    --file "$out/share/kiln/pkgs.tar.gz" --directory "$kiln/share/kiln/pkgs" .

# bring FILE COPY RPATH [LIBRARY...] copies it, and all that it needs apart from the C library.
bring() {
    local name folder folders
    install -m 755 "$1" "$2"
    IFS=: read -ra folders <<<"$(patchelf --print-rpath "$1")"
    for name in $(patchelf --print-needed "$1") "${@:4}"; do
        [[ ! -e $hostLibraries/$name && ! -e $out/lib/kiln/$name ]] || continue
        for folder in "${folders[@]/'$ORIGIN'/${1%/*}}"; do
            [[ ! -e $folder/$name ]] || break
        done
        bring "$(realpath -e "$folder/$name")" "$out/lib/kiln/$name" '$ORIGIN'
    done
    # Unlike a RUNPATH, an RPATH wins over the LD_LIBRARY_PATH of a cluster's modules.
    patchelf --force-rpath --set-rpath "$3" "$2"
}
bring "$kiln/bin/kiln" "$out/bin/kiln" '$ORIGIN/../lib/kiln' "${loadedNames[@]}"
patchelf --set-interpreter /lib64/ld-linux-x86-64.so.2 "$out/bin/kiln"

# What is left are the default places of data that kiln does not use, such as OpenSSL's engines.
LC_ALL=C sed -i -E "s|/nix/store/[0-9a-z]{32}-|/nonexistent/$(printf '%030d' 0)-|g" "$out"/bin/kiln "$out"/lib/kiln/*

for package in "${licensed[@]}"; do
    [[ -d $package/info/licenses ]] || continue
    mkdir -p "$out/share/doc/kiln/licenses"
    cp -rL --no-preserve=mode "$package/info/licenses" "$out/share/doc/kiln/licenses/${package#*-}"
done
