# Projects whose Python packages are built: source archives, Git, folders, and the project itself.
# shellcheck disable=SC2016 # Python and inner shells expand these.
load ../support/common
load ../support/registries

setup() {
    use_registries
    use_real_python
}

teardown() {
    make_removable
}

teardown_file() {
    make_removable "$BATS_FILE_TMPDIR"
}

# package FOLDER NAME [LINE OF pyproject.toml...]
package() {
    mkdir -p "$1"
    printf '%s\n' '[build-system]' 'requires = ["setuptools"]' 'build-backend = "setuptools.build_meta"' \
        '[project]' "name = '$2'" 'version = "1.0"' "${@:3}" >"$1/pyproject.toml"
    echo 'def main(): print("first")' >"$1/$2.py"
}

python() {
    .kiln/envs/default/bin/python "$@"
}

@test "a source archive is built against the locked libraries, to the same bits, once for a team" {
    publish <<<'sdist native 1.0 app2'
    kiln init --template python
    kiln add libzlib
    run -0 kiln add --pypi native
    assert_contains "$output" "native 1.0 will be built from source"
    jq -e .pypi.packages.native.build.packages.setuptools.sha256 kiln.lock
    kiln install
    assert_equal "$(python -c 'import app2, native; print(native.zlib)')" \
        "$(jq -r .conda.packages.libzlib.version kiln.lock)"
    assert_contains "$(python -c 'import native; print(open("/proc/self/maps").read())' | grep libz.so)" \
        "$PWD/.kiln/envs/default/lib/"
    kiln build locked.pypi.native.wheel --rebuild --no-link

    kiln copy --to "file://$BATS_TEST_TMPDIR/cache" locked.pypi.native.unpacked
    run -0 kiln build locked.pypi.native.unpacked --no-link --store "$BATS_TEST_TMPDIR/theirs" \
        --substituters "file://$BATS_TEST_TMPDIR/cache" --no-require-sigs
    assert_lacks "$output" "building '"
}

@test "a Git dependency stays at its commit until it is updated" {
    package ../upstream remote
    commit() { git -C ../upstream add . && git -C ../upstream -c user.name=a -c user.email=a@b commit -qm one; }
    git init -q -b main ../upstream && commit
    kiln init --template python
    kiln add --pypi "remote @ git+file://$(realpath ../upstream)@main"
    assert_equal "$(jq -r .pypi.packages.remote.rev kiln.lock)" "$(git -C ../upstream rev-parse HEAD)"
    sed -i s/first/second/ ../upstream/remote.py && commit
    kiln add --pypi app2
    kiln install
    assert_equal "$(python -c 'import remote; remote.main()')" first
    kiln lock --update remote
    assert_equal "$(python -c 'import remote; remote.main()')" second
}

@test "the project is editable, and a folder that it depends on is built" {
    package . mine 'dependencies = ["app2"]' 'scripts.mine = "mine:main"' '[tool.setuptools]' 'py-modules = ["mine"]'
    package libs/part part
    kiln init
    kiln install
    assert_equal "$(.kiln/envs/default/bin/mine)" first
    kiln add --pypi ./libs/part
    assert_contains "$(<pyproject.toml)" 'part = { path = "libs/part" }'
    sed -i s/first/second/ mine.py libs/part/part.py
    assert_equal "$(.kiln/envs/default/bin/mine) $(python -c 'import part; part.main()')" "second first"
    assert_equal "$(kiln develop -c python -c 'import part; part.main()')" second
    kiln remove part
    run -1 python -c 'import part'
    assert_equal "$(kiln develop --hermetic -c python -Ic 'import app2, mine; print(app2.version)')" 1.0
}

@test "the project's wheel is what kiln builds, exports and shares, whatever else lies in its folder" {
    package . mine '[tool.setuptools]' 'py-modules = ["mine"]'
    echo /data >.gitignore
    kiln init
    run -0 kiln copy --to "file://$BATS_TEST_TMPDIR/cache"
    assert_contains "$output" "sent mine-1.0.whl to the cache"
    kiln store delete "$(kiln build --no-link --print-out-paths)"
    mkdir data && touch data/weights other.{cpython-312-x86_64-linux-gnu,abi3}.so
    run -0 kiln install --no-editable --substituters "file://$BATS_TEST_TMPDIR/cache?trusted=true"
    assert_contains "$output" "took mine-1.0.whl from a cache"
    assert_lacks "$output" warning
    assert_equal "$(kiln install --no-editable --json | jq -c '.[0].findings | map([.library, .optional])')" '[["libX11.so.6",true]]'
    run -0 --separate-stderr kiln export --format wheel
    assert_equal "$output" dist/mine-1.0-py3-none-any.whl

    sed -i s/first/second/ mine.py
    assert_equal "$(python -Ic 'import mine; mine.main()')" first
    echo 'import mine; print(mine.__file__)' >data/where.py
    sed -i 's|tasks = { }|tasks.where = "python -I data/where.py"|' kiln.nix
    assert_contains "$(kiln task where --no-editable)" /site-packages/mine.py
    kiln install
    assert_equal "$(python -Ic 'import mine; print(mine.__file__)')" "$PWD/mine.py"
}

@test "an exported project carries the locked libraries that it links" {
    publish <<<'sdist native 1.0'
    tar -xf "$REGISTRIES"/pypi/native/*.tar.gz --strip-components=1
    rm PKG-INFO
    sed -i 's/:libz.so.1/:libbz2.so.1.0/' setup.py
    sed -i s/zlibVersion/BZ2_bzlibVersion/ module.c
    kiln init
    kiln add bzip2
    run -0 --separate-stderr kiln export --format wheel
    assert_equal "$output" dist/native-1.0-cp312-cp312-manylinux_2_28_x86_64.whl
    unzip -q "$output" -d ../site
    assert_contains "$(readelf --dynamic ../site/*.so)" 'rpath: [$ORIGIN/native.libs]'
    [[ -e $(echo ../site/native.libs/libbz2-*) ]]
}

@test "a failed build shows the compiler's error, and not the back end's traceback" {
    publish <<<'sdist native 1.0'
    tar -xf "$REGISTRIES"/pypi/native/*.tar.gz --strip-components=1
    kiln init
    echo 'int broken = undeclared;' >>module.c
    for command in build install; do
        run ! kiln $command
        assert_contains "$output" "int broken = undeclared;"
        assert_lacks "$output" Traceback
    done
    # This folder's name has a space.
    sed -i 's/int broken.*//' module.c
    assert_equal "$(kiln develop -c python -c 'import native; print(native.version)')" 1.0
}

@test "a setup.py that needs one of the project's conda packages can be locked and built" {
    publish <<<'conda part-config 4.2'
    mkdir part
    echo 'import setuptools, subprocess
setuptools.setup(name="part", version=subprocess.check_output("part-config", text=True).strip())' >part/setup.py
    kiln init --template python
    run -1 kiln add --pypi ./part
    assert_contains "$output" "'kiln add' what it lacks"
    kiln add part-config
    kiln add --pypi ./part
    assert_equal "$(kiln develop -c python -c 'from importlib.metadata import *; print(version("part"))')" 4.2
}

@test "a setup.py alone is a project, and a one-off shell takes wheels" {
    echo 'from setuptools import *; setup(name="old", version="3", py_modules=["old"], install_requires=["app2"])' >setup.py
    touch old.py
    assert_equal "$(kiln shell --pypi app2 -c python -c 'import app2; print(app2.version)')" 1.0
    kiln init
    assert_equal "$(kiln develop -c python -Ic 'import app2, old; print(old.__file__)')" "$PWD/old.py"
}
