# Small packages for the build systems and libraries that no real program of this suite covers.
with import ../../pkgs { };
let
  files = texts: runCommand "source" { } "cp -rL ${linkFarm "files" (lib.mapAttrs (name: builtins.toFile (baseNameOf name)) texts)} $out";
  pyproject = name: requirement: backend: ''
    [build-system]
    requires = ["${requirement}"]
    build-backend = "${backend}"
    [project]
    name = "${name}"
    version = "1"
  '';
  compiles = name: buildInputs: flags: source: runTest name { inherit buildInputs; } ''
    c++ -x c++ - ${flags} <<<${lib.escapeShellArg source} && ./a.out
  '';
in
{
  inherit cargo;

  # The tests make ./crate, and serve what it depends on.
  crate = { folder }: rustPlatform.buildRustPackage {
    pname = "greeter";
    version = "1";
    src = lib.projectSource folder;
    cargoHash = lib.fakeHash;
  };

  maturin = python3Packages.buildPythonPackage {
    pname = "doubler";
    version = "1";
    src = files {
      "pyproject.toml" = pyproject "doubler" "maturin" "maturin" + "[tool.maturin]\nbindings = \"bin\"\n";
      "Cargo.toml" = "[package]\nname = \"doubler\"\nversion = \"1.0.0\"\nedition = \"2021\"\n";
      "src/main.rs" = ''fn main() { println!("{}", 2 * 21) }'';
    };
    nativeBuildInputs = with rustPlatform; [ cargoSetupHook maturinBuildHook ];
    checkPhase = "[[ $(doubler) == 42 ]]";
  };

  mesonPython = python3Packages.buildPythonApplication (final: {
    pname = "zipped";
    version = "1";
    src = files {
      "pyproject.toml" = pyproject final.pname "meson-python" "mesonpy" + "scripts.zipped = \"zipped:show\"\n";
      "meson.build" = ''
        project('zipped', 'c')
        import('python').find_installation(pure: false).extension_module('zipped', 'zipped.c', dependencies: dependency('zlib'), install: true)
      '';
      "zipped.c" = ''
        #include <Python.h>
        #include <zlib.h>
        static PyObject *show(PyObject *self, PyObject *none) { printf("%lx\n", crc32(0, (void *)"a", 1)); Py_RETURN_NONE; }
        static PyMethodDef methods[] = {{"show", show, METH_NOARGS}, {0}};
        static PyModuleDef module = {PyModuleDef_HEAD_INIT, "zipped", 0, -1, methods};
        PyMODINIT_FUNC PyInit_zipped(void) { return PyModule_Create(&module); }
      '';
    };
    build-system = [ python3Packages.meson-python ];
    nativeBuildInputs = [ pkg-config ];
    buildInputs = [ zlib ];
    pythonImportsCheck = [ "zipped" ];
  });

  tools = runTest "tools" { nativeBuildInputs = [ bc bison file flex gettext git gperf help2man jq nasm texinfo which ]; } ''
    printf '%%%%\nstart: ;\n' >a.y && bison a.y
    printf '%%%%\n' | flex --stdout >/dev/null
    echo '@node Top' | makeinfo --force -o a.info 2>/dev/null && test -s a.info
    file "$(which cat)" -L | grep ELF
    git init -q && [[ $(bc <<<2*3) == $(jq -n 6) ]]
    for tool in gperf help2man msgfmt nasm; do $tool --version; done
  '';

  libraries = [
    (compiles "fftw" [ fftw ] "-lfftw3 -lfftw3f" "#include <fftw3.h>\nint main() { return !fftw_malloc(8) || !fftwf_malloc(8); }")
    (compiles "eigen" [ eigen ] "-I${eigen}/include/eigen3" "#include <Eigen/Core>\nint main() { return Eigen::Vector2i(1, -1).sum(); }")
    (compiles "boost" [ boost ] "-lboost_filesystem"
      "#include <boost/filesystem/operations.hpp>\nint main() { return !boost::filesystem::exists(\"a.out\"); }")
    (runTest "mpi-fortran" { nativeBuildInputs = [ gfortran ]; buildInputs = [ mpi ]; } ''
      echo 'program p; use mpi' >p.f90
      echo 'call mpi_init(i); call mpi_comm_size(mpi_comm_world, n, i); print *, n; call mpi_finalize(i); end' >>p.f90
      mpifort p.f90 && [[ $(mpiexec -n 3 ./a.out | xargs) == '3 3 3' ]]
    '')
  ];
}
