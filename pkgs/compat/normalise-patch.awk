# Keeps only the hunks of a unified diff, file by file in order of name. The rest of what a forge
# sends, such as its version of Git, changes over time.

function matches(name, globs,    list, at) {
  split(globs, list, " ")
  for (at in list) {
    gsub(/[.+^$(){}|]/, "\\\\&", list[at]); gsub(/[?]/, ".", list[at]); gsub(/[*]/, ".*", list[at])
    if (name ~ "^" list[at] "$") return 1
  }
}

function renamed(path, side,    count) {
  sub(/\t.*/, "", path)
  if (path == "/dev/null") return path
  for (count = strip ? strip : 1; count > 0; count--) sub(/^[^\/]*\//, "", path)
  return side "/" prefix path
}

function refuse(reason) {
  print "error: the patch " reason > "/dev/stderr"
  refused = 1
  exit 1
}

old > 0 || new > 0 || file && /^\\ / {
  sign = substr($0, 1, 1)
  if (sign != "+" && sign != "\\") old--
  if (sign != "-" && sign != "\\") new--
  if (revert && sign ~ /[-+]/) $0 = (sign == "+" ? "-" : "+") substr($0, 2)
  changes[file] = changes[file] $0 "\n"
  next
}
/^(rename|copy) from |^GIT binary patch/ {
  refuse("renames or copies a file, or changes a binary one, which hunks cannot say; use fetchurl")
}
/^--- / { from = substr($0, 5) }
/^\+\+\+ / {
  to = substr($0, 5)
  file = substr(renamed(to ~ /^\/dev\/null/ ? from : to, "a"), 3)
  changes[file] = changes[file] "--- " renamed(revert ? to : from, "a") "\n+++ " renamed(revert ? from : to, "b") "\n"
}
match($0, /^@@ -([0-9]+(,([0-9]+))?) \+([0-9]+(,([0-9]+))?) @@/, part) {
  old = part[2] ? part[3] + 0 : 1
  new = part[5] ? part[6] + 0 : 1
  changes[file] = changes[file] "@@ -" part[revert ? 4 : 1] " +" part[revert ? 1 : 4] " @@\n"
}
END {
  if (refused) exit 1
  PROCINFO["sorted_in"] = "@ind_str_asc"
  for (file in changes)
    if ((!includes || matches(file, includes)) && !matches(file, excludes)) { printf "%s", changes[file]; found = 1 }
  if (!found) refuse("holds no changes to the chosen files")
}
