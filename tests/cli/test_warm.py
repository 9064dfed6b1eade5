import os
import subprocess
import sys


def test_a_study_compiles_nothing_once_its_agents_are_warmed_side_by_side(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    environment.pop("NUMBA_CACHE_LOCATOR_CLASSES", None)

    def sortes(command, *options):
        study = (
            "bernoulli:means=0.5,0.4",
            "--agent",
            "uniform",
            "--agent",
            "greedy",
            "--workers",
            "2",
        )
        program = sys.executable, "-c", "from sortes.cli.main import main; main()"
        line = [*program, command, *study, *options]
        return subprocess.run(line, env=environment, capture_output=True, text=True, check=True)

    warming = sortes("warm")
    assert "Compiling" in warming.stderr and str(tmp_path) in warming.stdout
    assert len(list(tmp_path.rglob("*.nbc"))) == 2
    assert sortes("run", "--steps", "100").stderr == ""
