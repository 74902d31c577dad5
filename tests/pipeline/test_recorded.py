"""The project's own record: a fresh clone redraws it, and the README says what it says."""

import json
import re
import shutil
from collections import Counter

import pandas as pd
import pytest
from pypdf import PdfReader
from selenium.webdriver.common.by import By

from tests.browser import DESKTOP, PHONE, chromium, resize, scrolls_sideways
from tests.pipeline.project import ROOT, Project
from tests.report.printed import compile_latex, needs_pdflatex, read_pages

pytestmark = pytest.mark.xdist_group("recorded")
CHECK = ("python", str(ROOT / "scripts/publish.py"), "--check")
# They need SVHN or NORB.
NOT_RUN = {"clean_smallnorb", "corrupted_smallnorb", "clean_svhn", "transfer_to_mnist", "transfer_to_svhn"}
ONE_SEED = {"clean_cifar10", "corrupted_cifar10", "adapted_cifar10"}


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    project = Project.real(tmp_path_factory.mktemp("recorded") / "project")
    for file in [ROOT / "README.md", *ROOT.glob("figures/*.*"), *ROOT.glob("results/recorded/*/metrics.*")]:
        (copy := project.folder / file.relative_to(ROOT)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, copy)
    project.ran = project.jobs("figures/recorded/index.html")
    return project


def test_it_is_redrawn_with_no_data_and_no_training(clone):
    assert set(clone.ran) == {"statistics", "table", "figure", "claims", "comparison", "index", "booklet"}
    assert [folder.name for folder in (clone.folder / "results").iterdir()] == ["recorded"]
    empty = {
        file.stem for file in clone.folder.glob("figures/recorded/*.csv") if file.read_text().startswith("status\n")
    }
    assert empty == set()


def test_a_trace_of_the_record_lists_scores_only_if_some_are_selected(clone):
    trace = ("gmulab", "trace", "figures/recorded/gmu_table4.pdf")
    origin, settings, hint = clone.run(*trace).splitlines()
    assert "was run at the scale workstation" in origin
    assert '"dataset": "mnist"' in settings
    assert "COLUMN=VALUE" in hint
    selected = clone.run(*trace, "model=gmu_cnn", "setting=fog", "metric=accuracy")
    assert selected.count("dataset=mnist, setting=fog, model=gmu_cnn") == 10
    assert '"dataset": "mnist"' not in selected
    assert "results/recorded/vision/metrics.json" in selected


def test_a_study_that_runs_on_request_says_how_to_ask_for_it(clone):
    output = clone.run("snakemake", "-n", "rivals", "--config", "scale=smoke", succeeds=False)
    assert "Add `--config only=rivals`" in output
    assert "Traceback" not in output


def test_every_claim_that_the_record_can_answer_has_a_verdict(clone):
    claims = pd.read_csv(clone.folder / "results/recorded/claims.csv").set_index("claim")
    assert set(claims.index[claims["verdict"] == "not run"]) == NOT_RUN
    judged = claims.drop(list(NOT_RUN | ONE_SEED))
    assert ((judged["low"] <= judged["effect"]) & (judged["effect"] <= judged["high"])).all()
    assert (judged["holm_pvalue"].notna() == (judged["test"] != "exact")).all()
    assert judged["basis"].str.startswith("reduced").all()
    undecided = judged[judged["verdict"] == "inconclusive"]
    assert set(undecided.index[undecided["seeds_needed"].isna()]) == {"mcr2"}


def test_the_rule_can_be_checked_from_the_file(clone):
    claims = pd.read_csv(clone.folder / "results/recorded/claims.csv")
    margins = claims["condition"].str.extract(r"within (\S+) is")[0].astype(float)
    inside = (-margins < claims["low"]) & (claims["high"] < margins)
    assert inside[claims["verdict"] == "no difference"].all()
    assert (claims.loc[inside & claims["part"].isna(), "verdict"] == "no difference").all()
    assert ((claims["origin"] == "ours") == claims["source"].str.match("Ours|Extends")).all()


def test_one_seed_of_the_papers_protocol_is_shown_and_decides_nothing(clone):
    claims = pd.read_csv(clone.folder / "results/recorded/claims.csv").set_index("claim").loc[list(ONE_SEED)]
    assert claims[["verdict", "scale", "n"]].drop_duplicates().to_numpy().tolist() == [["inconclusive", "paper", 1]]
    assert claims[["low", "high", "pvalue"]].isna().all(axis=None)
    drawn = pd.read_csv(clone.folder / "figures/recorded/vision_published-paper.csv")
    means = drawn[drawn["setting"] == "mean of corruptions"].set_index("model")[["published", "reproduced"]].round(3)
    assert means.T.to_dict("list") == {"gmu3_vgg16_rescaled": [0.726, 0.726], "vgg16": [0.669, 0.729]}
    page = (clone.folder / "figures/recorded/index.html").read_text()
    assert all(text in page for text in ("one seed, which decides nothing", "7e45acd6a6 with edits", "31, 32"))


def test_the_page_needs_no_other_file_and_the_pdf_has_everything(clone):
    page = (clone.folder / "figures/recorded/index.html").read_text()
    assert not re.findall(r'<link|<script|src="(?!data:)', page)
    drawn = Counter(clone.ran)["table"] + Counter(clone.ran)["figure"]
    assert page.count(">Data</a>") == page.count("<code>snakemake figures/recorded/") == drawn
    pdf = PdfReader(clone.folder / "figures/recorded/paper_figures.pdf")
    assert sum(len(bookmarks) for bookmarks in pdf.outline if isinstance(bookmarks, list)) == drawn
    pages = [page.extract_text() for page in pdf.pages]
    assert all(any(title in text for text in pages) for title in ("Table 13", "Figure 7", "What holds"))


def test_the_opening_shows_each_of_the_papers_claims_that_fails_or_is_undecided(clone):
    opening = (clone.folder / "figures/recorded/index.html").read_text().split('id="contents"')[0]
    claims = pd.read_csv(clone.folder / "results/recorded/claims.csv")
    against = claims[(claims["origin"] == "paper") & claims["verdict"].isin(["contradicted", "inconclusive"])]
    expected = {*against["claim"], "gain_clean", "gain_over_gmu_mnist", "gain_over_gmu_fashion_mnist"}
    assert expected <= set(re.findall(r'href="#claim-(\w+)"', opening))


def test_the_opening_shows_both_readings_of_a_task_or_neither(clone):
    opening = (clone.folder / "figures/recorded/index.html").read_text().split('id="contents"')[0]
    shown = set(re.findall(r'href="#claim-(\w+)"', opening))
    claims = set(pd.read_csv(clone.folder / "results/recorded/claims.csv")["claim"])
    for name in claims:
        for other in {f"{name}_fitted", f"{name}_printed"} & claims:
            assert (name in shown) == (other in shown), name


def test_every_link_leads_somewhere_and_each_claim_to_its_own_study(clone):
    folder = clone.folder / "figures/recorded"
    page = (folder / "index.html").read_text()
    assert set(re.findall(r'href="#([^"]+)"', page)) <= set(re.findall(r' id="([^"]+)"', page))
    assert [link for link in re.findall(r'href="(?!#|data:)([^"]+)"', page) if not (folder / link).is_file()] == []
    claims = pd.read_csv(clone.folder / "results/recorded/claims.csv").query("verdict != 'not run'")
    for claim in claims.itertuples():
        assert json.loads((folder / f".meta/{claim.evidence}.json").read_text())["study"] == claim.study
        assert f'href="#{claim.evidence}"' in page.split(f'id="claim-{claim.claim}"')[1].split("</li>")[0]


def test_the_page_shows_no_keys_of_the_tasks(clone):
    text = re.sub(r"<[^>]*>", " ", (clone.folder / "figures/recorded/index.html").read_text())
    assert not re.findall(r"\b(?:N_\w+|sigma\w*|per_edge|ood|cl.scm|eci|svhn)\b", text)


def test_table_8_gives_the_seeds_of_all_its_rows(clone):
    seeds = pd.read_csv(ROOT / "results/recorded/vision/metrics.csv").groupby("dataset")["seed"].nunique()
    assert f"Seeds: {seeds.min()} to {seeds.max()}." in (clone.folder / "figures/recorded/gmu_table8.md").read_text()


def test_every_table_of_the_pdf_is_legible_and_on_its_page(clone):
    folder = clone.folder / "figures/recorded"
    titles = {json.loads((folder / f".meta/{file.stem}.json").read_text())["title"] for file in folder.glob("*.tex")}
    pages = [page for page in read_pages(folder / "paper_figures.pdf") if page.text.startswith(tuple(titles))]
    assert len(pages) > len(titles)
    assert min(page.smallest_type for page in pages) >= 7
    assert min(page.margin for page in pages) > 25


@needs_pdflatex
def test_every_latex_table_compiles_and_fits(clone, tmp_path):
    files = sorted(clone.folder.glob("figures/recorded/*.tex"))
    labels, overfull = compile_latex(files, tmp_path)
    assert labels == {f"tab:{file.stem}": str(number) for number, file in enumerate(files, start=1)}
    assert not overfull


def test_wide_tables_show_their_baselines_on_a_desktop_and_pin_their_labels_on_a_phone(clone):
    # For each panel, once it is scrolled to its end: how far that is, and where its first row's label then lies.
    script = """
        document.querySelectorAll("details").forEach(each => each.open = true);
        return [...document.querySelectorAll(arguments[0])].map(box => {
            box.scrollLeft = box.scrollWidth;
            const labels = [...box.querySelectorAll("tbody tr:first-child .label")].filter(cell => cell.offsetWidth);
            const edge = box.getBoundingClientRect().left;
            return {
                scrolled: box.scrollLeft,
                left: labels[0].getBoundingClientRect().left - edge,
                right: labels.at(-1).getBoundingClientRect().right - edge,
                text: labels.map(cell => cell.innerText).join(" "),
            };
        });
    """
    with chromium() as browser:
        resize(browser, DESKTOP)
        browser.get((clone.folder / "figures/recorded/index.html").as_uri())
        assert browser.execute_script(script, "#gmu_table1 ~ .scroll")[0]["scrolled"] == 0
        resize(browser, PHONE)
        table1 = browser.execute_script(script, "#gmu_table1 ~ .scroll")[0]
        assert table1["scrolled"] > PHONE
        assert "unshifted" in table1["text"]
        for panel in browser.execute_script(script, ".scroll:has(.panel)"):
            assert panel["left"] == pytest.approx(0, abs=1)
            assert panel["right"] < 0.45 * PHONE


def test_the_readme_has_not_drifted_from_the_record(clone, tmp_path):
    clone.run(*CHECK)
    edited = clone.copy(tmp_path / "edited")
    edited.edit("README.md", "**Holds**", "**Fails**")
    edited.edit("figures/recorded/robust_layer_summary.csv", ",0.9", ",0.8")
    assert "README.md, figures/robust_layer_summary.png: not what" in edited.run(*CHECK, succeeds=False)


def test_a_reader_gets_from_a_conclusion_to_its_evidence_on_a_phone(clone):
    page = clone.folder / "figures/recorded/index.html"
    with chromium() as browser:
        resize(browser, PHONE)
        browser.get(page.as_uri())
        first = browser.find_element(By.ID, "conclusions")
        claim, study = (browser.find_element(By.ID, name) for name in ("claim-corrupted_mnist", "gmu_table4"))
        assert first.find_element(By.TAG_NAME, "img").is_displayed()
        assert not claim.is_displayed() and not study.is_displayed()
        first.find_element(By.PARTIAL_LINK_TEXT, "On corrupted MNIST (").click()
        assert "more accurate on corrupted MNIST" in claim.text
        claim.find_element(By.LINK_TEXT, "Evidence").click()
        assert study.is_displayed()
        assert 0 <= browser.execute_script("return arguments[0].getBoundingClientRect().top", study) < 100
        browser.execute_script("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert not scrolls_sideways(browser)
