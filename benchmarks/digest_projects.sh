#!/usr/bin/env bash
# Fetches the projects and tools that digest_record.py runs, into the folder given.
# Needs Debian 12, uv and npm. Recording also needs go, cargo, rspec, rubocop, phpunit, gcc, shellcheck,
# golangci-lint, tofu, helm, kubectl, gh, glab and docker-compose.
set -eu
mkdir -p "$1" && cd "$1"
unpack() { mkdir -p "$2" && tar -xf "$1" -C "$2" --strip-components 1 && rm "$1"; }

uv venv -q --seed venv && uv pip install -q -p venv pytest ruff mypy pylint flake8 gunicorn
for each in toolz==0.12.1 tabulate==0.9.0 inflection==0.5.1 cachetools==5.3.3; do
    venv/bin/pip download -q --no-deps --no-binary "${each%==*}" "$each" && unpack "${each/==/-}.tar.gz" "${each%==*}"
done

echo '{}' >package.json
npm install --silent jest@29 @swc/core @swc/jest vitest@2 mocha@10 tape@5 eslint@8 typescript@5 oxlint@0.16 obuf wbuf \
    inherits minimalistic-assert readable-stream@2 fast-querystring fast-deep-equal safe-regex2@4
for each in zod@3.25.76 des.js@1.1.0 hpack.js@2.1.6 minimist@1.2.8 find-my-way@9.3.0; do
    unpack "$(npm pack --silent "$each")" "${each%@*}"
done

apt-get download -qq golang-github-spf13-pflag-dev golang-github-masterminds-semver-dev librust-semver-dev
for each in *.deb; do dpkg -x "$each" debian && rm "$each"; done
mv debian/usr/share/gocode/src/github.com/spf13/pflag go-pflag
mv debian/usr/share/gocode/src/github.com/Masterminds/semver go-semver
mv debian/usr/share/cargo/registry/semver-* rust-semver
sed -i '/^\[dependencies.serde\]/,/^$/d' rust-semver/Cargo.toml

# Debian's source packages, through a list of their own so that the system's stays as it is.
mkdir -p apt/lists/partial
sed 's/^Types: deb$/Types: deb-src/' /etc/apt/sources.list.d/debian.sources >apt/source.sources
apt=(-qq -o Dir::Etc::SourceParts="$PWD/apt" -o Dir::Etc::SourceList=/dev/null -o Dir::State::Lists="$PWD/apt/lists" -o Dir::Cache="$PWD/apt")
apt-get "${apt[@]}" update
for each in libcommons-codec-java ruby-builder php-doctrine-inflector; do
    apt-get "${apt[@]}" source --download-only "$each" && unpack "$each"_*.orig.tar.* "$each" && rm "$each"_*
done
