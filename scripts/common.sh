# shellcheck shell=bash
# What scripts/run, scripts/test and scripts/lint share: installing and building.
# All of it reports on standard error, since standard output belongs to mdconvert.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cores=$(getconf _NPROCESSORS_ONLN)

say() {
    printf '%s\n' "$*" >&2
}

# Prints the packages that scripts/packages.txt lists for one purpose.
packages_for() {
    awk -v purpose="$1" '$1 == purpose { print $2 }' "$root/scripts/packages.txt"
}

is_installed() {
    [ "$(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null)" = installed ]
}

# Installs the missing packages of one purpose. Without apt it lists them, until a build exists.
install_packages() {
    local package wanted missing=() as_root=()
    mapfile -t wanted < <(packages_for "$1")
    if ! command -v apt-get >/dev/null; then
        if [ "$1" != build ] || [ ! -x "$root/build/mdconvert" ]; then
            say "This system has no apt. If the next step fails, install its equivalents of:"
            say "  ${wanted[*]}"
        fi
        return
    fi
    for package in "${wanted[@]}"; do
        is_installed "$package" || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0

    if [ "$(id -u)" -ne 0 ]; then
        if ! command -v sudo >/dev/null; then
            say "Packages are missing. As root, run: apt-get install ${missing[*]}"
            return 1
        fi
        as_root=(sudo)
    fi
    say "Installing ${missing[*]}"
    "${as_root[@]}" apt-get update -qq >&2 </dev/null
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --yes --no-install-recommends "${missing[@]}" >/dev/null </dev/null
}

# Makes .venv hold tests/requirements.txt, and puts it first on the path.
install_python_tools() {
    local pinned=$root/tests/requirements.txt installed=$root/.venv/requirements.txt
    if ! cmp --silent "$pinned" "$installed"; then
        say "Installing the Python packages of tests/requirements.txt into .venv"
        python3 -m venv "$root/.venv"
        "$root/.venv/bin/pip" install --quiet --disable-pip-version-check -r "$pinned" >&2
        cp "$pinned" "$installed"
    fi
    PATH=$root/.venv/bin:$PATH
}

# Runs a command, and shows its output only if it fails.
quietly() {
    local output
    if ! output=$("$@" 2>&1 </dev/null); then
        say "$output"
        return 1
    fi
}

# build FOLDER TARGET [CMAKE_OPTION...]: the options apply when FOLDER is first configured.
build() {
    local folder=$1 target=$2
    shift 2
    if [ ! -f "$root/$folder/build.ninja" ]; then
        say "Building in $folder/; the first time takes a few minutes"
        quietly cmake -S "$root" -B "$root/$folder" -G Ninja "$@"
    fi
    quietly cmake --build "$root/$folder" --target "$target" --parallel "$cores"
}

build_release() {
    build build "$1" -DCMAKE_BUILD_TYPE=Release
}
