import json
import re
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
PAGES = [CHECKOUT / "README.md", CHECKOUT / "data" / "README.md", *CHECKOUT.glob("docs/*.md")]


def test_the_headline_figures_are_the_published_ones():
    readme = PAGES[0].read_text("utf-8")
    results = json.loads((CHECKOUT / "report" / "results.json").read_bytes())
    ours, remedy = results["assignment"], results["unknown_words"]["spelling_components"]

    def cells(preset, *measures):
        return " | ".join(f"{100 * results[preset][measure]:.1f}" for measure in measures)

    claims = [
        f"{ours['features']:,} features",
        f"{ours['evaluations']} evaluations",
        f"{ours['neg_log_likelihood']:,.0f} and R = {ours['regularizer']:,.0f}",
        f"{ours['dev_action_accuracy']:.1%} of the time",
        f"{ours['dev_uas']:.1%} of the words",
        f"{remedy['dev_action_accuracy']:.1%} and {remedy['dev_uas']:.1%}",
        *(f"`{name}` | {cells(name, 'upos', 'xpos', 'uas', 'las')}" for name in ("best", "fast")),
        f"given the tags | | | {cells('best', 'gold_tags_uas', 'gold_tags_las')}",
    ]
    assert [claim for claim in claims if claim not in readme] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(CHECKOUT)))
def test_links_lead_to_files(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
