#!/usr/bin/env bash
# Builds the C extension with AddressSanitizer and UBSan in a copy of the code, and runs its tests and a longer fuzz.
set -euo pipefail
cd "$(dirname "$0")/.."
python=$("${PYTHON:-python}" -c 'import sys; print(sys.executable)')
export PAGEKIN_TEST_DATA=${PAGEKIN_TEST_DATA:-$PWD/../shared/data}
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -r analysis benchmarks crawler pagekin ranking scripts tests pyproject.toml "$copy"
cd "$copy"

setting() { "$python" -c "import sysconfig; print(sysconfig.get_config_var('$1'))"; }
gcc -shared -fPIC -g -O1 -Wall -Werror -fsanitize=address,undefined -fno-sanitize-recover=all \
    -I "$(setting INCLUDEPY)" analysis/page/c/*.c -o "analysis/page/_native$(setting EXT_SUFFIX)"

# Python's own allocator would hide our buffers from the sanitizer. The URL parser throws C++ exceptions.
LD_PRELOAD="$(gcc -print-file-name=libasan.so) $(gcc -print-file-name=libstdc++.so.6)" \
    PYTHONMALLOC=malloc ASAN_OPTIONS=detect_leaks=0:malloc_context_size=0 CI=true PAGEKIN_FUZZ_ROUNDS=2000 \
    "$python" -m pytest --capture=sys -p no:cacheprovider tests/analysis/page/test_{native,page_walk,page_text,plain_links}.py \
    tests/ranking/index/test_building.py tests/analysis/audit/test_{marks,near_duplicates}.py tests/analysis/content/test_model.py \
    tests/analysis/content/test_markdown_round_trip.py -k "not come_back and not comes_back"
