import pytest

from fracspan import io


@pytest.fixture(scope="module")
def read_all(tmp_path_factory):
    """Save a string, or a data frame as CSV, and return its recordings."""
    directory = tmp_path_factory.mktemp("tables")

    def read_all(content, file_encoding="utf-8", name="table.csv", **options):
        text = content if isinstance(content, str) else content.to_csv(index=False)
        (directory / name).write_bytes(text.encode(file_encoding))
        return io.read_all(directory / name, **options)

    return read_all


@pytest.fixture(scope="module")
def read(read_all):
    def read(*arguments, **options):
        (recording,) = read_all(*arguments, **options)
        return recording

    return read


@pytest.fixture(params=["one block", "many blocks"])
def block_length(request, monkeypatch):
    """Repeat a test with blocks of a few hundred rows."""
    if request.param == "many blocks":
        monkeypatch.setattr("fracspan.io._readers.text.blocks.BLOCK_LENGTH", 1 << 14)
