import io

import openpyxl
import pytest

from hopsolve_api import formats


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")

    def save(content, name="problem"):
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return folder / name

    return save


@pytest.fixture(scope="module")
def read(saved):
    """Return the problem in some content, and the notes on it as one text."""

    def read_content(content, format=None):
        notes = []
        return formats.read(saved(content), format, on_note=notes.append), "\n".join(notes)

    return read_content


def as_bytes(book):
    stream = io.BytesIO()
    book.save(stream)
    return stream.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


def content_of(problem):
    return problem.to_dict() | {"name": None}
