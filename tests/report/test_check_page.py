import runpy
import shutil
from pathlib import Path

import nbformat
import pytest

from hw4.report import typeset
from hw4.report.execute import Notebook

CHECK = runpy.run_path(Path(__file__).parents[2] / ".ci" / "check_page.py")
PROSE = f"""# A

See [the end](#End).

$$Q = {" + ".join(["w_j f_j(y, x)"] * 12)}$$

## End

```python
{"long_name = " * 12}1
```
"""
DAMAGE = """
<style>pre span, math, mrow { white-space: pre !important; flex-wrap: nowrap !important }</style>
<script>
  document.querySelector("main p a").href = "#lost";
  document.querySelector("h2 a").removeAttribute("href");
  removeEventListener("scroll", mark);
</script>
"""


@pytest.mark.skipif(not any(map(shutil.which, CHECK["BROWSERS"])), reason="needs Chromium")
def test_a_sound_page_passes_and_a_damaged_one_fails(tmp_path):
    content = nbformat.v4.new_notebook(cells=[nbformat.v4.new_markdown_cell(PROSE + "\nx\n" * 40)])
    made = typeset.documents([Notebook(Path("01-a.ipynb"), content)], {"title": "T"})
    page = tmp_path / "report.html"
    page.write_bytes(made["report.html"])
    assert CHECK["faults"](page) == []

    page.write_bytes(made["report.html"] + DAMAGE.encode())
    found = "\n".join(CHECK["faults"](page))
    for width in 360, 1280:
        for fault in "clipped: <pre>", "clipped: <math>", "leads nowhere", "no link to itself":
            assert f"at {width} px, {fault}" in found
    assert "do not mark the reader's place" in found
