import os
import subprocess
import sys


def budgetxfer(*arguments, code=0, **environment):
    """Runs the real command, and checks its exit code and that it shows no traceback."""
    command = [sys.executable, "-m", "budgetxfer", *map(str, arguments)]
    variables = os.environ | {name: str(value) for name, value in environment.items()}
    result = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=600)
    assert result.returncode == code, result.stderr
    assert "Traceback" not in result.stderr
    return result
