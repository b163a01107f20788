import re

from fracspan._cli.commands import demo


def test_demo_table_agrees_with_its_explanation(capsys):
    demo.run_command()
    text = capsys.readouterr().out
    rows = {
        name: [float(value) for value in values.split()]
        for name, values in re.findall(r"^(\S.*?)((?: +\d\.\d\d)+)$", text, re.MULTILINE)
    }
    chaos, noise = rows["chaos (logistic map)"], rows["white noise"]
    assert max(rows["cycle of period 4"]) < 0.2
    assert chaos == sorted(chaos)
    assert chaos[0] < noise[0] / 2 < chaos[-1]
    assert max(noise) - min(noise) < 0.2
    assert all(a < b for a, b in zip(rows["sine"], rows["sine with noise"], strict=True))
    assert text.isascii()
    assert max(map(len, text.splitlines())) < 80
