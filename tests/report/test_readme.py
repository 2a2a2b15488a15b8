import json
import re
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
PAGES = [
    CHECKOUT / "README.md",
    CHECKOUT / "CHANGELOG.md",
    CHECKOUT / "data" / "README.md",
    *CHECKOUT.glob("docs/*.md"),
]


def test_the_headline_figures_are_the_published_ones():
    readme = PAGES[0].read_text("utf-8")
    results = json.loads((CHECKOUT / "report" / "results.json").read_bytes())
    ours, wider, remedy = (results[key] for key in ("assignment", "wider_context", "best_remedy"))
    after, bare = remedy["gold tags"]["after"], remedy["no tags"]
    results["fast"]["dev_uas"] = results["ladder"]["the fast model"]
    claims = [
        f"{ours['features']:,} features",
        f"{ours['evaluations']} evaluations",
        f"{ours['neg_log_likelihood']:,.0f} and R = {ours['regularizer']:,.0f}",
        f"{ours['dev_action_accuracy']:.1%} of the time",
        f"{ours['dev_uas']:.1%} of the words",
        *(
            f"{ours[key]:.1%}, or {wider[key]:.1%}"
            for key in ("train_action_accuracy", "train_uas")
        ),
        f"{after['dev_action_accuracy']:.1%} and {after['dev_uas']:.1%}",
        f"from {bare['before']['dev_uas']:.1%} to {bare['after']['dev_uas']:.1%}",
        *(f"gold tags | {100 * each['dev_uas']:.1f} |" for each in (ours, wider)),
        *(
            f"words | {100 * results[name]['dev_uas']:.1f} | {100 * results[name]['las']:.1f} |"
            for name in ("fast", "best", "encoder")
        ),
        f"make report ENCODER={results['encoder']['name']}",
    ]
    assert [claim for claim in claims if claim not in readme] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(CHECKOUT)))
def test_links_lead_to_files(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
