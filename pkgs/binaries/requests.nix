# Loads a lock after checking that it was made for these requests (doc/projects.md).
{ lib, loadLock }:
requests: file:
let
  lock =
    if builtins.pathExists file then
      lib.readJson file
    else
      throw "${toString file} does not exist; run 'kiln lock'";

  # For each registry: what the requests say that it is solved for, and what the lock says.
  targets = {
    conda = [ (requests.cudaDriver or null) (lock.conda.cudaDriver or null) ];
    pypi = [ (requests.pythonVersion or null) (lock.pypi.python or null) ];
    debian = [ (requests.debianSuite or "trixie") (lock.debian.suite or null) ];
  };

  differences =
    registry:
    let
      wanted = requests.${registry} or [ ];
      solved = lock.${registry}.requests or [ ];
      missingFrom = these: those: lib.attrNames (removeAttrs (lib.genAttrs those (_: null)) these);
      target = builtins.elemAt targets.${registry};
    in
    map (request: "${registry} '${request}' is not locked") (missingFrom solved wanted)
    ++ map (request: "${registry} '${request}' is no longer requested") (missingFrom wanted solved)
    ++ lib.optional (
      wanted != [ ] && solved != [ ] && target 0 != target 1
    ) "${registry} is locked for ${builtins.toJSON (target 1)}, not ${builtins.toJSON (target 0)}";

  stale = lib.concatMap differences (lib.attrNames targets);
in
if stale == [ ] || lock.version or null != 1 then
  loadLock file
else
  throw "${toString file} is stale: ${lib.concatStringsSep ", " stale}; run 'kiln lock'"
