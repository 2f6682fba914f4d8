# What a pyproject.toml asks for. Requirements stay text, for uv to read.
{
  lib,
  readFile ? builtins.readFile,
}:
rec {
  # The language has no dates, so they become strings.
  parseToml =
    text:
    builtins.fromTOML (
      lib.concatMapStringsSep "" (part: if builtins.isString part then part else "= '${builtins.head part}'") (
        builtins.split "= *([0-9]{4}-[0-9]{2}-[0-9]{2}([T ][0-9]{2}:[-+:.0-9Z]+)?)" text
      )
    );
  readToml = file: builtins.addErrorContext "while reading ${toString file}" (parseToml (readFile file));

  lowerCase =
    let
      letters = text: lib.filter (letter: letter != "") (lib.splitAtMatches "" text);
    in
    builtins.replaceStrings (letters "ABCDEFGHIJKLMNOPQRSTUVWXYZ") (letters "abcdefghijklmnopqrstuvwxyz");
  # As Python compares the names of packages, extras and groups.
  normalName = name: lib.concatStringsSep "-" (lib.splitAtMatches "[-_.]+" (lowerCase name));
  nameIn = request: normalName (builtins.head (builtins.match " *([-_.+A-Za-z0-9]*).*" request));
  withNormalNames =
    set: builtins.listToAttrs (lib.mapAttrsToList (name: value: { name = normalName name; inherit value; }) set);

  # The parts of `[tool.uv]` that steer a solution or a build.
  uvSettings = lib.genAttrs [
    "build-constraint-dependencies"
    "config-settings"
    "config-settings-package"
    "constraint-dependencies"
    "dependency-metadata"
    "exclude-dependencies"
    "exclude-newer"
    "exclude-newer-package"
    "extra-build-dependencies"
    "extra-build-variables"
    "index-strategy"
    "no-binary"
    "no-binary-package"
    "no-build"
    "no-build-isolation"
    "no-build-isolation-package"
    "no-build-package"
    "no-index"
    "override-dependencies"
    "prerelease"
    "resolution"
    "sources"
  ] (_: null);

  hasDynamicNeeds =
    document:
    !document ? project
    || lib.elem "dependencies" document.project.dynamic or [ ]
    || lib.elem "optional-dependencies" document.project.dynamic or [ ];

  # Changes when the needs of the Python project in `folder` may have.
  digestOfNeeds =
    folder:
    let
      textOf = name: lib.optionalString (builtins.pathExists (folder + "/${name}")) (readFile (folder + "/${name}"));
      document = parseToml (textOf "pyproject.toml");
      lists = document.tool.setuptools.dynamic or { };
      files =
        [ "setup.py" "setup.cfg" ]
        ++ lib.flatten (map (list: list.file or [ ]) ([ lists.dependencies or { } ] ++ lib.attrValues lists.optional-dependencies or { }));
      needs = [
        (builtins.intersectAttrs { name = 0; version = 0; dependencies = 0; optional-dependencies = 0; } document.project or { })
        document.build-system or { }
        document.tool.uv.sources or { }
        document.tool.poetry or { }
      ] ++ lib.optionals (hasDynamicNeeds document) (map (name: builtins.replaceStrings [ "\r" ] [ "" ] (textOf name)) files);
    in
    builtins.substring 0 16 (builtins.hashString "sha256" (builtins.toJSON needs));

  # The folders below `root` that match a pattern such as "packages/*".
  matchFolders =
    root: pattern:
    let
      step =
        parents: part:
        let
          regex = lib.concatMapStringsSep ".*" lib.escapeRegex (lib.splitAtMatches "[*]+" part);
          inside = parent: lib.attrNames (lib.filterAttrs (_: kind: kind != "regular") (builtins.readDir (root + "/${parent}")));
        in
        lib.concatMap (parent: map (name: "${parent}/${name}") (lib.filter (name: builtins.match regex name != null) (inside parent))) parents;
    in
    builtins.foldl' step [ "." ] (lib.filter (part: part != "" && part != ".") (lib.splitString "/" pattern));

  # Reads `file`, for a lock in `folder`. Paths in the result are relative to that folder.
  read =
    folder: file:
    let
      document = readToml file;
      root = dirOf file;
      here =
        if lib.hasPrefix "${toString folder}/" (toString file) then
          "." + lib.removePrefix (toString folder) (toString root)
        else
          throw "${toString file} must be in the folder of the lock, or below it";
      below = parent: path: if parent == "." || builtins.match "/.*|[a-z+]+://.*" path != null then path else "${parent}/${path}";
      place = below here;
      project = document.project or { };
      ownName = normalName (project.name or "");
      uv = document.tool.uv or { } // lib.optionalAttrs (builtins.pathExists (root + "/uv.toml")) (readToml (root + "/uv.toml"));
      isVirtualWorkspace = !document ? project && uv ? workspace;
      isDynamic =
        hasDynamicNeeds document
        && (document ? project || document ? build-system || document ? tool.poetry || builtins.pathExists (root + "/setup.py"));

      matching = patterns: lib.concatMap (matchFolders root) patterns;
      memberList = map (path: { inherit path; document = readToml (root + "/${path}/pyproject.toml"); }) (
        lib.filter (
          path: builtins.pathExists (root + "/${path}/pyproject.toml") && !lib.elem path (matching uv.workspace.exclude or [ ])
        ) (matching uv.workspace.members or [ ])
      );
      members = builtins.listToAttrs (
        map (member: { name = normalName member.document.project.name or member.path; value = place member.path; }) memberList
      );
      # A root that is no project stands for all its members, with their groups and the sources of those.
      represented = lib.optionals isVirtualWorkspace memberList;
      sourcesOf =
        { path, document }:
        lib.mapAttrs (_: listed: map (source: source // lib.optionalAttrs (source ? path) { path = below path source.path; }) (lib.flatten listed)) (
          withNormalNames document.tool.uv.sources or { }
        );
      sources = withNormalNames uv.sources or { } // lib.mergeAttrsList (map sourcesOf represented);

      extraLists = withNormalNames project.optional-dependencies or { };
      groupsOf = document: uv: [ (withNormalNames document.dependency-groups or { }) ] ++ lib.optional (uv ? dev-dependencies) { dev = uv.dev-dependencies; };
      groupLists = builtins.zipAttrsWith (_: lib.concatLists) (
        groupsOf document uv ++ lib.concatMap (member: groupsOf member.document member.document.tool.uv or { }) represented
      );
      pick =
        kind: lists: name:
        lists.${name} or (throw "${toString file} has no ${kind} '${name}'; it has: ${toString (lib.attrNames lists)}");

      # "NAME[a,b]; MARKER" in the project's own lists stands for its extras a and b.
      ownExtras =
        item:
        let
          parts = builtins.match "[^[;]*(\\[([^]]*)])?[^;]*(;(.*))?" item.request;
          marker = builtins.elemAt parts 3;
          listed = builtins.elemAt parts 1;
        in
        lib.optionals (nameIn item.request == ownName && listed != null) (
          map (name: {
            extra = normalName name;
            markers = lib.unique (item.markers ++ lib.optional (marker != null) marker);
          }) (lib.filter (name: name != "") (lib.splitAtMatches "[, ]+" listed))
        );
      leadsTo =
        item:
        if item ? request then
          ownExtras item
        else if item ? extra then
          lib.optionals (!isDynamic) (map (request: { inherit request; inherit (item) markers; }) (pick "extra" extraLists item.extra))
        else
          map (
            entry: if builtins.isString entry then { request = entry; markers = [ ]; } else { group = normalName entry.include-group; }
          ) (pick "dependency group" groupLists item.group);
      withMarkers =
        { request, markers }:
        let
          parts = lib.splitString ";" request;
        in
        if markers == [ ] then
          request
        else
          "${builtins.head parts} ; ${lib.concatMapStringsSep " and " (marker: "(${marker})") (builtins.tail parts ++ markers)}";
    in
    {
      defaultGroups =
        if uv.default-groups or null == "all" then lib.attrNames groupLists else uv.default-groups or (lib.optional (groupLists ? dev) "dev");
      requiresPython = project.requires-python or null;
      members = lib.attrValues members;
      indexes = map (index: index // { url = place index.url; }) (
        map (index: removeAttrs index [ "format" ] // { flat = index.format or "" == "flat"; }) uv.index or [ ]
        ++ map (url: { inherit url; }) uv.extra-index-url or [ ]
        ++ map (url: { inherit url; flat = true; }) uv.find-links or [ ]
        ++ lib.optional (uv ? index-url) { url = uv.index-url; default = true; }
      );

      # As with uv, a project without a build system only lists packages.
      project =
        if !isDynamic && document ? project && uv.package or (document ? build-system) then
          {
            name = ownName;
            path = here;
            buildSystem = document.build-system or { };
            dependencies = builtins.sort builtins.lessThan (map nameIn project.dependencies or [ ]);
          }
        else
          null;

      # The requests and uv's settings, with these extras and groups.
      select =
        { extras, groups }:
        let
          items = lib.closureBy builtins.toJSON leadsTo (
            map (request: { inherit request; markers = [ ]; }) (lib.optionals (!isDynamic) project.dependencies or [ ])
            ++ map (name: { extra = normalName name; markers = [ ]; }) extras
            ++ map (name: { group = normalName name; }) groups
          );
          chosen = kind: builtins.catAttrs kind items;
          isScoped = source: source ? extra || source ? group;
          applies = source: lib.elem (normalName source.extra or "") (chosen "extra") || lib.elem (normalName source.group or "") (chosen "group");
          locate =
            name: source:
            removeAttrs source [ "extra" "group" "workspace" ]
            // lib.optionalAttrs (source ? path) { path = place source.path; }
            // lib.optionalAttrs (source.workspace or false != false) {
              path = members.${name} or (throw "${toString file}: the source of '${name}' is no member of this project's workspace");
              editable = source.editable or true;
            };
          choose =
            name: listed:
            let
              scoped = lib.filter applies (lib.flatten listed);
            in
            map (locate name) (if scoped != [ ] then scoped else lib.filter (source: !isScoped source) (lib.flatten listed));
          ownRequest = "-e ${here}" + lib.optionalString (chosen "extra" != [ ]) "[${lib.concatStringsSep "," (chosen "extra")}]";
        in
        {
          requests =
            map withMarkers (lib.filter (item: item ? request && nameIn item.request != ownName) items)
            ++ lib.optional (isDynamic && !isVirtualWorkspace) ownRequest
            ++ lib.optionals isVirtualWorkspace (map (path: "-e ${path}") (lib.attrValues members));
          uv = builtins.intersectAttrs uvSettings uv // {
            sources = lib.mapAttrs choose (removeAttrs sources [ ownName ]);
          };
        };
    };
}
