"""Each guide's commands, run from top to bottom in one shell. Slow ones get the smoke scale, or few splits."""

import os
import re
import shutil

import pytest
import yaml

from tests.pipeline.project import ROOT, Project

GUIDES = ROOT / "docs/guides"
BLOCKS = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
# The first two are what `make test` has done before any test runs. The smoke scale needs no AutoGluon.
SUBSTITUTES = {
    r"^make install$": "",
    r"^source \.venv/bin/activate$": "",
    r"^python -m venv \.\./autogluon .*": "test -f envs/autogluon.txt",
    r"(figures/|scale[= ])(demo|workstation)": r"\1smoke",
    r"^snakemake --profile slurm .*": r"\g<0> --config scale=smoke"
    + " --dry-run" * ("GMULAB_TEST_SLURM" not in os.environ),
    r"^gmulab compare .* --out .*": r"\g<0> --seeds 2 --epochs 2 --width 8",
    r"^cd \.\./my-study$": r"\g<0>; sed -i 's/^scale: demo/scale: smoke/' config/config.yaml",
}
# What each guide tells the reader to open, from the folder above the clone.
PROMISED = {
    "read-the-verdicts.md": ["clone/figures/recorded/paper_figures.pdf", "clone/results/recorded/comparison.csv"],
    "rerun-the-papers.md": ["clone/figures/smoke/index.html", "clone/figures/smoke/rivals.md", "clone/dvc.lock"],
    "test-your-layer.md": ["my-study/figures/smoke/leaderboard.html", "my-study/figures/smoke/leaderboard.tex"],
    "use-your-data.md": [f"my-data/{name}" for name in ("wine-models/index.html", "wine.onnx", "check/index.html")],
}


def script(guide):
    """A block of Python is a file that the reader saves, and one of YAML is an edit to their config."""
    lines = ["set -euxo pipefail"]
    for language, text in BLOCKS.findall(guide.read_text()):
        if language == "python":
            lines.append(f"cat > {text.split()[1]} <<'END'\n{text}END")
        elif language == "yaml":
            edit = f"yaml.safe_load(open('config/config.yaml')) | {yaml.safe_load(text)!r}"
            lines.append(
                f"python - <<'END'\nimport yaml\nnew = {edit}\nyaml.dump(new, open('config/config.yaml', 'w'))\nEND"
            )
        else:
            for pattern, substitute in SUBSTITUTES.items():
                text = re.sub(pattern, substitute, text, flags=re.MULTILINE)
            lines.append(text)
    return "\n".join(lines)


@pytest.mark.parametrize("guide", sorted(GUIDES.glob("*.md")), ids=lambda guide: guide.name)
def test_the_commands_run_and_leave_what_the_guide_promises(guide, tmp_path):
    clone = Project.real(tmp_path / "clone")
    for file in ROOT.glob("results/recorded/*/metrics.*"):
        (clone.folder / file.parent.relative_to(ROOT)).mkdir(parents=True, exist_ok=True)
        shutil.copy(file, clone.folder / file.relative_to(ROOT))
    if guide.name == "rerun-the-papers.md":
        # test_scales.py runs all of the studies.
        clone.configure(scale="smoke", only=["vision"])
    clone.run("git", "init", "-q")
    clone.commit()
    clone.run("bash", "-c", script(guide))
    assert [name for name in PROMISED[guide.name] if not (tmp_path / name).is_file()] == []
