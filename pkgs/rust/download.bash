# Downloads one crate to $out. Cargo knows where its default registry is, and how to read an index.
# shellcheck shell=bash disable=SC2154 # Attributes arrive as variables.

export CARGO_HOME=$PWD/home
authorities=/etc/ssl/certs/ca-certificates.crt
[[ ! -e $authorities ]] || export CARGO_HTTP_CAINFO=$authorities CURL_CA_BUNDLE=$authorities
index=${index:-$KILN_CARGO_INDEX}

if cargo info --quiet ${index:+--index "$index"} "$crate@$version" >/dev/null; then
  cp home/registry/cache/*/*.crate "$out"
else
  # It passes over a version that has been yanked, which a lock may go on using. By now it has the
  # index's configuration, with the pattern of the files' addresses.
  [[ $(cat home/registry/index/*/config.json) =~ \"dl\"[[:space:]]*:[[:space:]]*\"([^\"]*)\" ]]
  url=${BASH_REMATCH[1]}
  [[ $url == *'{'* ]] || url+='/{crate}/{version}/download'
  case ${#crate} in
    1 | 2) folder=${#crate} ;;
    3) folder=3/${crate:0:1} ;;
    *) folder=${crate:0:2}/${crate:2:2} ;;
  esac
  for marker in "crate=$crate" "version=$version" "prefix=$folder" "lowerprefix=${folder,,}" "sha256-checksum=$outputHash"; do
    url=${url//"{${marker%%=*}}"/"${marker#*=}"}
  done
  curl --fail --location --silent --show-error --retry 2 --output "$out" --url "$url"
fi
