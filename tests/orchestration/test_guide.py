import re

from budgetxfer.study.file import load_study
from tests.orchestration.home import ROOT


def test_the_deployment_guides_studies_and_the_example_load(tmp_path):
    blocks = re.findall(r"```yaml\n(extends:.*?)```", (ROOT / "docs/deployment.md").read_text(), re.DOTALL)
    for place, block in enumerate(blocks):
        (tmp_path / f"{place}.yaml").write_text(block)
    paths = [*sorted(tmp_path.iterdir()), ROOT / "docker/studies/example.yaml"]
    assert [load_study(path).name for path in paths] == ["follow-upstream", "follow-bucket", "example"]
