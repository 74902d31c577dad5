"""The page and the summary of a finished comparison."""

import re

import pandas as pd
import pytest

from tests.browser import PHONE, chromium, resize, scrolls_sideways


@pytest.mark.parametrize(
    ("comparison", "models"),
    [
        ("classified", ["Constant", "Linear", "XGBoost", "ResNet", "GMU-S", "GMU-D"]),
        ("regressed", ["Constant", "Linear", "XGBoost", "ResNet", "GMU-S", "GMU-D"]),
        ("pictured", ["CNN", "GMU-CNN", "Control"]),
    ],
)
def test_the_answer_comes_first_and_models_are_explained_where_first_named(comparison, models, request):
    folder, printed = request.getfixturevalue(comparison)
    page = (folder / "index.html").read_text("utf-8")
    answer, summary = printed.split("Does a GMU help? ")[1].split("\n", 1)
    assert re.match("Yes|No|Undecided", answer)
    assert f'</h1>\n<p class="answer">{answer}</p>' in page
    body = re.sub("<.*?>", "", page.split("</h1>")[1])
    for text in (summary, body):
        for model in models:
            assert text.index(model) == text.index(f"{model}: ")


def test_two_splits_show_their_scores_and_no_interval(classified):
    folder, printed = classified
    metrics = pd.read_csv(folder / "metrics.csv").query("metric == 'balanced_accuracy' and model == 'gmu_s'")
    first, second = metrics.sort_values("seed")["value"]
    for text in (printed, (folder / "index.html").read_text("utf-8")):
        assert f"{first:.3f}, {second:.3f}" in text
        assert "±" not in text and "95%" not in text


def test_a_long_file_name_fits_a_phone(compare, visits, tmp_path):
    data = tmp_path / f"{'visits_of_all_wards_' * 8}.csv"
    visits[["age", "cost"]].to_csv(data, index=False)
    with chromium() as browser:
        folder, _ = compare(data, "--target", "cost", "--seeds", 1, "--epochs", 1)
        resize(browser, PHONE)
        browser.get((folder / "index.html").as_uri())
        assert data.name in browser.find_element("tag name", "h1").text
        assert not scrolls_sideways(browser)
