# Rust from the lock. Among nativeBuildInputs, Cargo builds a source that has a Cargo.toml.
{ glibc, linking, loadLock, lockedTools, unpackArchives }:
let
  locked = (loadLock ../locks/rust.lock).conda;
  # Without the second GCC that it asks for: it links with the package's own cc.
  parts = map (name: locked.${name} // { requires = [ ]; }) [ "rust" "rust-std-x86_64-unknown-linux-gnu" ];
  libraries = [ lockedTools.libgcc lockedTools.libstdcxx lockedTools.libzlib ];
in
unpackArchives {
  pname = "rust";
  inherit (locked.rust) version;
  archives = map (part: part.archive) parts;
  dependencies = [ glibc ] ++ libraries;
  moves = [ { "share/doc" = null; } ];
  meta = { description = "The Rust compiler, and Cargo"; mainProgram = "cargo"; };
  passthru = {
    setupHook = ./setup-hook.bash;
    buildOnly = true;
    environment.CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER = "cc";
    inEnvironment = {
      yieldsTo = "rust";
      members = [
        {
          kind = "programs";
          name = "rust";
          path = linking.toolFolder "rust" { } (parts ++ libraries);
          programsOf = locked.rust.unpacked;
        }
      ];
    };
  };
}
