import pytest

from mlmts_c.cli import main


@pytest.fixture
def run(capsys):
    def run(line, status=0):
        found = main(line.split())
        out, err = capsys.readouterr()
        assert found == status, err
        assert not status or (err.startswith("mlmts: ") and err.count("\n") == 1)
        return err if status else out

    return run
