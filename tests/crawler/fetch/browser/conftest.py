import shutil
from importlib.util import find_spec

import pytest


@pytest.fixture(autouse=True, scope="module")
def _browser():
    if not (shutil.which("chromium") and find_spec("playwright") and find_spec("psutil")):
        pytest.skip("needs chromium on the PATH, and the browser extra")
