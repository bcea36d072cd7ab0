import os
import subprocess

import pytest


@pytest.fixture
def tool(tmp_path):
    """Runs the mlpfleet command in a scratch folder, and checks its exit status."""
    path = os.environ.get("MLPFLEET_TOOL") or pytest.skip("MLPFLEET_TOOL is not set")

    def run(*arguments, status=0, stream="stdout", input=""):
        command = [path, *arguments]
        done = subprocess.run(command, cwd=tmp_path, input=input, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return getattr(done, stream) if status == 0 else done.stderr

    return run
