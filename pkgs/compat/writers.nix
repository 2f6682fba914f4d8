# Small derivations that write a file, or join others.
lib: pkgs:
let
  run = name: attributes: pkgs.stdenvNoCC.runCommand name ({ dontFixup = true; } // attributes);
  write = options: name: text: pkgs.writeTextFile (options // { inherit name text; });
  inBin = name: { destination = "/bin/${name}"; meta.mainProgram = name; };
  shellScript =
    options: name: text:
    write (options // { executable = true; checkPhase = ''bash -n -O extglob "$target"''; }) name
      "#!${pkgs.runtimeShell}\n${text}\n";
in
{
  runCommandCC = pkgs.runCommand;
  runCommandLocal = name: attributes: pkgs.stdenvNoCC.runCommand name ({ preferLocalBuild = true; } // attributes);

  writeTextFile =
    { name, text, executable ? false, destination ? "", checkPhase ? "", meta ? { }, passthru ? { } }:
    run name { inherit text destination meta passthru; } ''
      target=$out$destination
      mkdir -p "''${target%/*}"
      printf %s "$text" >"$target"
      ${lib.optionalString executable ''chmod +x "$target"''}
      ${checkPhase}
    '';
  writeText = write { };
  writeTextDir = path: write { destination = "/${path}"; } (baseNameOf path);
  writeScript = write { executable = true; };
  writeScriptBin = name: write (inBin name // { executable = true; }) name;
  writeShellScript = shellScript { };
  writeShellScriptBin = name: shellScript (inBin name) name;
  writeShellApplication =
    { name, text, runtimeInputs ? [ ], runtimeEnv ? { }, meta ? { } }:
    shellScript (lib.recursiveUpdate (inBin name) { inherit meta; }) name ''
      set -euo pipefail
      ${lib.concatLines (lib.mapAttrsToList (variable: value: "export ${variable}=${lib.escapeShellArg value}") runtimeEnv)}
      ${lib.optionalString (runtimeInputs != [ ]) ''export PATH="${lib.makeBinPath runtimeInputs}:$PATH"''}
      ${text}'';

  replaceVars =
    file: values:
    let
      rule = name: value: [ "--replace-fail" "@${name}@" (if builtins.isPath value then "${value}" else value) ];
    in
    run (builtins.unsafeDiscardStringContext (baseNameOf (toString file))) { } ''
      substitute ${file} "$out" ${lib.escapeShellArgs (lib.concatLists (lib.mapAttrsToList rule values))}
    '';

  # Of two files with one name, the first stays.
  symlinkJoin =
    { paths, name ? "${arguments.pname}-${arguments.version}", postBuild ? "", ... }@arguments:
    run name arguments ''
      mkdir "$out"
      for path in "''${paths[@]}"; do cp -rsn --no-preserve=mode "$path/." "$out"; done
    '';
  linkFarm =
    name: entries:
    run name { } (
      "mkdir $out\n"
      + lib.concatMapStrings (entry: ''
        link=$out/${lib.escapeShellArg entry.name}
        mkdir -p "''${link%/*}" && ln -s ${lib.escapeShellArg "${entry.path}"} "$link"
      '') (if builtins.isList entries then entries else lib.mapAttrsToList (name: path: { inherit name path; }) entries)
    );
}
