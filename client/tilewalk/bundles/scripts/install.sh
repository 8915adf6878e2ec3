#!/usr/bin/env bash
# Installs the wheel beside this script into the folder $1, with a Python of its own.
# Only root may enter it: students' code could otherwise have Tilewalk work out the answers.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
grader=$1

mkdir -p "$grader"
chmod 700 "$grader"
python3 -m pip install --quiet --no-cache-dir --target "$grader/uv" uv
export UV_PYTHON_INSTALL_DIR=$grader/python UV_NO_CACHE=1
"$grader/uv/bin/uv" venv --quiet --clear --python "$(cat "$here/python-version")" "$grader/venv"
"$grader/uv/bin/uv" pip install --quiet --compile-bytecode --python "$grader/venv" \
    --constraint "$here/constraints.txt" "$here"/tilewalk-*.whl
"$grader/venv/bin/tilewalk" --version
