import pytest
from openpyxl import load_workbook

from hopsolve_api import InputError, inspect_file, write_template
from hopsolve_api.kinds import KINDS

NAMES = {name: kind_name for kind_name, kind in KINDS.items() for name in (kind_name, *kind.formats)}


@pytest.mark.parametrize(("name", "kind"), [*NAMES.items(), ("fjs", "job_shop")])
def test_a_template_is_read_with_no_flag(tmp_path, name, kind):
    inspection = inspect_file(write_template(name, tmp_path / "mine.xlsx"))
    assert inspection.errors == []
    (problem,) = inspection.problems
    assert (problem.kind, problem.maximizing) == (kind, name.startswith("max"))
    uses = {sheet.title: sheet.use for sheet in inspection.interpretation.sheets if sheet.detail != "it has no rows"}
    assert uses.pop("Help") == "carried"
    assert set(uses.values()) == {"used"}


def test_a_template_replaces_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    file = write_template("tsp")
    file.write_text("mine")
    with pytest.raises(InputError, match=r"tsp\.xlsx exists"):
        write_template("tsp")
    assert file.read_text() == "mine"


@pytest.mark.parametrize(
    ("kind", "name", "message"),
    [("json", "a.xlsx", "expected one of tsp"), ("tsp", "a.csv", "must end in"), ("tsp", "no/a.xlsx", "cannot be")],
)
def test_a_bad_request_writes_nothing(tmp_path, kind, name, message):
    with pytest.raises(InputError, match=message):
        write_template(kind, tmp_path / name)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("name", ["linear_assignment", "max-assignment"])
@pytest.mark.parametrize(("corner", "is_highest"), [("Cost", False), ("Score", True), ("Profit", True)])
def test_the_corner_does_what_the_first_line_of_help_says(tmp_path, name, corner, is_highest):
    file = write_template(name, tmp_path / "mine.xlsx")
    book = load_workbook(file)
    assert corner in book["Help"]["A1"].value
    (prompt,) = book.worksheets[0].data_validations.dataValidation
    assert len(prompt.prompt) <= 255  # Excel takes a workbook with a longer one for damaged
    book.worksheets[0]["A1"] = corner
    book.save(file)
    (problem,) = inspect_file(file).problems
    assert problem.maximizing == is_highest
