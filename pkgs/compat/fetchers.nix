# Sources. A hash is that of the file, or of the unpacked tree.
lib: pkgs:
let
  # Downloads `url` to $downloadedFile, and runs a script whose result has a known hash.
  download =
    { name, url, mode, hash ? arguments.sha256 or (throw "the download of ${url} needs a hash"), nativeBuildInputs ? [ ], ... }@arguments:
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
    urlOf:
    {
      owner,
      repo,
      tag ? null,
      rev ? if tag == null then throw "the source of ${repo} needs a rev or a tag" else "refs/tags/${tag}",
      fetchSubmodules ? false,
      ...
    }@arguments:
    assert lib.assertMsg (!fetchSubmodules) "an archive of ${repo} has no submodules; fetch each one, and copy it in postUnpack";
    pkgs.fetchzip (
      removeAttrs arguments [ "owner" "repo" "tag" "rev" "fetchSubmodules" "domain" "githubBase" ]
      // { url = urlOf (arguments // { inherit rev; }); passthru = { inherit owner repo rev tag; }; }
    );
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
    { url, name ? "source", stripRoot ? true, postFetch ? "", extension ? "", hash ? null, sha256 ? hash, passthru ? { } }@arguments:
    # Only kiln itself knows the machine's mirrors, and sees its files.
    if builtins.match "(mirror|file):.*" url != null then
      assert lib.assertMsg (stripRoot && postFetch == "") "for ${url}, use fetchurl: fetchzip can only unpack it as it is";
      passthru // { inherit name url; outPath = builtins.fetchTarball { inherit name sha256 url; }; }
    else
      download (arguments // { inherit name; mode = "recursive"; nativeBuildInputs = [ pkgs.unzip pkgs.zstd ]; }) ''
        mkdir tree && cd tree
        if [[ $(head -c 2 "$downloadedFile" | tr -d '\0') == PK ]]; then unzip -qq "$downloadedFile"; else tar -xf "$downloadedFile"; fi
        chmod -R u+w .
        top=${if stripRoot then "$(ls -A)" else "."}
        [[ -d $top ]] || fail "$url does not hold one folder" 'Set stripRoot = false.'
        cp -aT -- "$top" "$out"
        ${postFetch}
      '';

  fetchFromGitHub = fromForge (at: "https://${at.githubBase or "github.com"}/${at.owner}/${at.repo}/archive/${at.rev}.tar.gz");
  fetchFromGitLab = fromForge (
    at: "https://${at.domain or "gitlab.com"}/api/v4/projects/${lib.replaceString "/" "%2F" "${at.owner}/${at.repo}"}/repository/archive.tar.gz?sha=${at.rev}"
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
      ])} "$downloadedFile" >"$out" || fail "$url holds no changes to the chosen files"
    '';
  fetchpatch2 = pkgs.fetchpatch;
}
