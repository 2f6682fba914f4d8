# What the manual points to is there.
# shellcheck disable=SC2016 # The backquotes are Markdown's.
load ../support/common

@test "each file that the architecture page names exists, and it names each layer" {
    cd "$PROJECT"
    local path count=0
    while read -r path; do
        [[ -e $path ]] || { echo "there is no $path" && false; }
        count=$((count + 1))
    done < <(grep -oP '`\K(src|lang|store|pkgs|tests)/[^` ]+(?=`)' doc/architecture.md)
    ((count > 50))
    for path in src/*/ store/*/; do
        [[ $path == src/completions/ ]] || assert_contains "$(<doc/architecture.md)" "\`${path%/}\`"
    done
}

@test "each link between pages leads to a page, and to a heading in it" {
    run -0 python3 - "$PROJECT"/README.md "$PROJECT"/doc/*.md <<'PYTHON'
import pathlib, re, sys

def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())

def anchors(page):
    return {re.sub(r"[^-\w ]", "", title.lower()).replace(" ", "-") for title in re.findall(r"(?m)^#+ (.*)", prose(page))}

for page in map(pathlib.Path, sys.argv[1:]):
    for name, anchor in re.findall(r"\]\(([^):#\s]*)(?:#([^)\s]*))?\)", prose(page)):
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            print(f"{page.name}: {name}#{anchor}")
PYTHON
    assert_equal "$output" ""
}
