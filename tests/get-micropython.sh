#!/bin/sh
# Makes sure that the tests have MicroPython's Unix port: from PATH, or else from conda-forge into
# .tools/. Without it they are skipped, which is a failure in CI.
tools=$(cd "$(dirname "$0")/.." && pwd)/.tools/micropython

command -v micropython > /dev/null && exit 0
[ -x "$tools/bin/micropython" ] && exit 0
for installer in micromamba mamba conda; do
    command -v $installer > /dev/null || continue
    echo "Installing MicroPython from conda-forge into .tools/ with $installer"
    $installer create --yes --quiet --prefix "$tools" --override-channels --channel conda-forge \
        micropython && [ -x "$tools/bin/micropython" ] && exit 0
done
echo "MicroPython is not on PATH and could not be installed, so the tests that run the firmware" \
    "under it will be skipped. Install micropython, micromamba or conda to run them." >&2
[ "${CI:-}" != true ]
