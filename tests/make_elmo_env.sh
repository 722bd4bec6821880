#!/usr/bin/env bash
# Create the environment in which the tests run the ELMoForManyLangs package.
# It borrows torch and numpy from the environment of VENV_PYTHON.
set -euo pipefail

if [ $# -ne 2 ]; then
    echo "usage: bash tests/make_elmo_env.sh VENV_PYTHON DIR" >&2
    exit 2
fi
python=$1
dir=$2

borrowed=$("$python" -c '
import importlib.metadata
for name in ("torch", "numpy"):
    print(importlib.metadata.distribution(name).locate_file(""))')

"$python" -m venv "$dir"
# --no-deps keeps pip from fetching a second torch.
"$dir/bin/python" -m pip install --quiet --disable-pip-version-check --no-deps \
    elmoformanylangs==0.0.4.post2 h5py

site=$("$dir/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
printf '%s\n' "$borrowed" > "$site/borrowed.pth"
# The package marks one method with the decorator overrides, which computes nothing. Its old
# releases fail on this Python and its new ones reject the method, so a plain one stands in.
echo 'def overrides(method): return method' > "$site/overrides.py"
"$dir/bin/python" -c 'import elmoformanylangs'
