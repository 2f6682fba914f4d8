# Sources. A hash is that of the file, or of the unpacked tree.
lib: pkgs:
let
  # Downloads `url` to $downloadedFile, and runs a script whose result has a known hash.
  download =
    {
      name,
      url,
      mode,
      hash ? arguments.sha256 or (throw "the download of ${url} needs a hash"),
      nativeBuildInputs ? [ ],
      ...
    }@arguments:
    script:
    pkgs.stdenvNoCC.runCommand name
      {
        inherit url;
        nativeBuildInputs = [ pkgs.curl ] ++ nativeBuildInputs;
        dontFixup = true;
        outputHash = if hash == "" then lib.fakeHash else hash;
        outputHashAlgo = "sha256";
        outputHashMode = mode;
        impureEnvVars = lib.proxyVariables;
        passthru = arguments.passthru or { };
      }
      ''
        downloadedFile=$PWD/download authorities=/etc/ssl/certs/ca-certificates.crt
        [[ ! -e $authorities ]] || export CURL_CA_BUNDLE=$authorities
        curl --fail --location --silent --show-error --retry 2 --output "$downloadedFile" --url "$url"
        ${script}
      '';

  fromForge =
    host: archiveOf:
    {
      owner,
      repo,
      tag ? null,
      rev ? if tag == null then throw "the source of ${repo} needs a rev or a tag" else "refs/tags/${tag}",
      fetchSubmodules ? false,
      ...
    }@arguments:
    let
      site = "https://${arguments.domain or arguments.githubBase or host}";
      others = removeAttrs arguments [ "owner" "repo" "tag" "rev" "fetchSubmodules" "domain" "githubBase" ];
      passthru = { inherit owner repo rev tag; };
    in
    # An archive has no submodules.
    if fetchSubmodules then
      passthru // pkgs.fetchgit (others // { inherit rev; name = others.name or "source"; url = "${site}/${owner}/${repo}.git"; })
    else
      pkgs.fetchzip (others // { inherit passthru; url = site + archiveOf "${owner}/${repo}" rev; });
in
{
  fetchPypi =
    {
      pname,
      version,
      format ? "setuptools",
      extension ? "tar.gz",
      python ? "py2.py3",
      abi ? "none",
      platform ? "any",
      # The index tells where a file is.
      dist ? null,
      hash ? sha256,
      sha256 ? throw "fetchPypi needs the hash of ${pname}",
    }:
    pkgs.fetchurl {
      inherit hash;
      url = "mirror://pypi/${lib.toLower (lib.concatStringsSep "-" (lib.splitAtMatches "[-_.]+" pname))}/${pname}-${version}${
        if format == "wheel" then "-${python}-${abi}-${platform}.whl" else ".${extension}"
      }";
    };

  fetchzip =
    {
      url,
      name ? "source",
      stripRoot ? true,
      postFetch ? "",
      # The file's first bytes tell its format.
      extension ? "",
      hash ? throw "the download of ${url} needs a hash",
      sha256 ? hash,
      passthru ? { },
    }@arguments:
    # Only kiln itself knows the machine's mirrors, and sees its files.
    if builtins.match "(mirror|file):.*" url != null then
      assert lib.assertMsg (stripRoot && postFetch == "") "for ${url}, use fetchurl: fetchzip can only unpack it as it is";
      passthru // { inherit name url; outPath = builtins.fetchTarball { inherit name sha256 url; }; }
    else
      download (arguments // { inherit name; mode = "recursive"; nativeBuildInputs = [ pkgs.unzip pkgs.zstd ]; }) ''
        mkdir tree && cd tree
        case $(head -c 2 "$downloadedFile" | tr -d '\0') in
          PK) unzip -qq "$downloadedFile" ;;
          *) tar -xf "$downloadedFile" ;;
        esac
        chmod -R u+w .
        top=${if stripRoot then "$(ls -A)" else "."}
        [[ -d $top ]] || fail "$url does not hold one folder" 'Set stripRoot = false.'
        cp -aT -- "$top" "$out"
        ${postFetch}
      '';

  # It runs during evaluation, with the user's own Git and credentials.
  fetchgit =
    {
      url,
      tag ? throw "the source at ${url} needs a rev or a tag",
      rev ? "refs/tags/${tag}",
      name ? "source",
      hash ? throw "the source at ${url} needs a hash",
      sha256 ? hash,
      fetchSubmodules ? true,
    }:
    let
      narHash = builtins.convertHash { hash = if sha256 == "" then lib.fakeHash else sha256; hashAlgo = "sha256"; toHashFormat = "sri"; };
      commit =
        if builtins.match "[0-9a-f]{40}" rev != null then
          { inherit rev; allRefs = true; }
        else
          { ref = if lib.hasPrefix "refs/" rev then rev else "refs/tags/${rev}"; };
      tree = builtins.fetchGit (commit // { inherit name narHash url; exportIgnore = false; submodules = fetchSubmodules; });
    in
    { inherit name rev url; inherit (tree) outPath; };

  fetchFromGitHub = fromForge "github.com" (project: rev: "/${project}/archive/${rev}.tar.gz");
  fetchFromGitLab = fromForge "gitlab.com" (
    project: rev: "/api/v4/projects/${lib.replaceString "/" "%2F" project}/repository/archive.tar.gz?sha=${rev}"
  );

  fetchpatch =
    {
      url,
      name ? "fetched.patch",
      hash ? null,
      sha256 ? null,
      includes ? [ ],
      excludes ? [ ],
      stripLen ? 0,
      extraPrefix ? "",
      revert ? false,
    }@arguments:
    assert lib.assertMsg (builtins.match "(mirror|file):.*" url == null) "${url} does not change, so fetch it with fetchurl";
    download (arguments // { inherit name; mode = "flat"; }) ''
      LC_ALL=C gawk -f ${./normalise-patch.awk} ${lib.escapeShellArgs (lib.concatMap (setting: [ "-v" setting ]) [
        "includes=${toString includes}" "excludes=${toString excludes}" "strip=${toString stripLen}"
        "prefix=${extraPrefix}" "revert=${toString revert}"
      ])} "$downloadedFile" >"$out"
    '';
  fetchpatch2 = pkgs.fetchpatch;
}
