from tests.conftest import EXAMPLES


def test_a_shop_gets_its_chart_without_pictures_and_again_after_damage(command, tmp_path):
    arguments = ("solve", EXAMPLES / "workshop.txt", "--steps", 20, "--no-baseline", "--out", tmp_path)
    command(*arguments)
    (file,) = tmp_path.glob("results/*.chart")
    data = file.read_text()
    assert data in (tmp_path / "report.html").read_text()

    file.write_text(data[:50])
    (tmp_path / "report.html").unlink()
    assert "solved before" in command(*arguments)[1]
    assert data in (tmp_path / "report.html").read_text()
