import json

import pytest

from tests.support.command import cli
from tests.support.service import serving

TABLE = 'case,input,contains\nlimit,=750?,750\nboth,限额？,"[""750"", ""120""]"\n'
NAMED = ("--app", "desk", "--suite", "hotels/eu")


@pytest.fixture(params=["--database", "--url"])
def where(request, sqlite_url):
    if request.param == "--database":
        yield "--database", sqlite_url
    else:
        with serving("serve", "--database", sqlite_url) as api:
            yield "--url", api.address


def test_a_suite_goes_to_and_from_files_unchanged(where, tmp_path):
    def suite(*arguments):
        done = cli("suite", *arguments, *where, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        return done.stdout

    (tmp_path / "in.csv").write_text(TABLE)
    (tmp_path / "more.jsonl").write_text('{"case": "more", "input": "And meals?"}')
    first = json.loads(suite("import", "in.csv", *NAMED, "--json"))
    suite("export", "out.csv", *NAMED)
    assert "now has 3" in suite("import", "more.jsonl", *NAMED)
    suite("import", "out.csv", *NAMED, "--replace")
    assert json.loads(suite("list", "--json"))["suites"] == [first | {"cases": 2}]
    lines = suite("export", *NAMED).splitlines()
    assert [json.loads(line)["input"] for line in lines] == ["限额？", "=750?"]


def test_exporting_a_mistyped_suite_leaves_the_file_alone(sqlite_url, tmp_path):
    (kept := tmp_path / "kept.csv").write_text(TABLE)
    done = cli("suite", "export", kept, *NAMED, "--database", sqlite_url)
    assert (done.returncode, "no stored suite 'hotels/eu'" in done.stderr) == (2, True)
    assert kept.read_text() == TABLE
