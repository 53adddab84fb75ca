# What the scripts that build packages share. The Makefile sets VERSION, LINK and NFPM.
set -euo pipefail
cd "$(dirname "$0")/.."
umask 022
dist=$PWD/dist
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir -p "$dist"
SOURCE_DATE_EPOCH=$(git log -1 --format=%ct 2>/dev/null || date +%s)
export SOURCE_DATE_EPOCH

# program SYSTEM ARCH FILE builds ambit.
program() { CGO_ENABLED=0 GOOS=$1 GOARCH=$2 go build -trimpath -ldflags="$LINK" -o "$3" ./cmd/ambit; }

# linux_packages NAME ARCH FOLDER builds the .deb and .rpm that packaging/NAME.yaml describes from the files in FOLDER.
linux_packages() {
	local config=$PWD/packaging/$1.yaml format
	for format in deb rpm; do
		(cd "$3" && ARCH=$2 $NFPM package --config "$config" --packager $format --target "$dist/$1_${VERSION}_linux_$2.$format")
	done
}

# archive FOLDER FILE packs what FOLDER holds.
archive() { go run ./packaging/archive "$1" "$dist/$2"; }

checksums() {
	local sum=(sha256sum)
	command -v sha256sum >/dev/null || sum=(shasum -a 256)
	(cd "$dist" && "${sum[@]}" ambit*_"$VERSION"_* >SHA256SUMS)
}
