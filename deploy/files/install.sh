#!/bin/sh
# Builds an environment for the wheel beside this file, for the user named in $1, and only then
# points `current` at it. So a failure leaves the old copy working, and one that is running
# keeps its own code.
set -eu
here=$(cd "$(dirname "$0")" && pwd -P)
user=$(id -nu "$1")
wheel=$(ls "$here"/pcrobot-*.whl)
name=venv-$(cat "$wheel" "$here/requirements.txt" | sha256sum | cut -c 1-12)
venv=$here/$name

if [ "$(getconf LONG_BIT)" != 64 ]; then
    echo "PCRobot's libraries need the 64-bit Raspberry Pi OS." >&2
    exit 1
fi

for group in i2c gpio dialout video; do
    if getent group $group > /dev/null && ! id -nG "$user" | grep -qw $group; then
        usermod -aG $group "$user"
    fi
done

if [ ! -e "$venv/installed" ]; then
    # Trixie keeps /tmp in memory, which on a small Pi is less than pip unpacks.
    export TMPDIR=/var/tmp
    python3 -m venv --clear "$venv"
    "$venv/bin/pip" install --quiet --prefer-binary "${wheel}[serve]" -r "$here/requirements.txt"
    # Picamera2 comes only from apt. Apt's packages are let in last, so that pip relies on none.
    python3 -m venv "$venv" --system-site-packages
fi
# The first plan compiles the planner, which takes minutes on a Pi. Its user keeps the result.
runuser -u "$user" -- "$venv/bin/pcrobot" plan free-climb > /dev/null
sync --file-system "$venv"  # a Pi is often switched off at the wall
touch "$venv/installed"
ln -sfn "$name" "$here/next"
mv -T "$here/next" "$here/current"

for old in "$here"/venv*; do
    if [ "$old" != "$venv" ] && ! grep -qsF "$old/" /proc/[0-9]*/maps; then
        rm -rf "$old"  # nothing is running from it
    fi
done
