import pandas as pd
import pytest

from fracspan import io

CONTENT = pd.DataFrame({"flow": [1.5, 2.5, 0.5]}).to_parquet()


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (CONTENT[:5], "truncated"),
        (CONTENT[:100], "truncated"),
        (CONTENT[:-1], "truncated"),
        (CONTENT[:100] + bytes(len(CONTENT) - 100), "truncated"),
        (CONTENT[:100] + CONTENT[-100:], "corrupted"),
        (CONTENT.replace(b"flow", b"fl\xffw"), "corrupted"),
    ],
    ids=["signature", "data", "footer", "preallocated", "middle", "name"],
)
def test_damaged_file_is_rejected_with_its_cause(tmp_path, content, code):
    (tmp_path / "a.parquet").write_bytes(content)
    with pytest.raises(io.ReadError) as raised:
        io.read(tmp_path / "a.parquet")
    assert raised.value.code == code
