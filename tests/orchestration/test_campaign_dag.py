import json

import pytest

from budgetxfer import run_campaign
from budgetxfer.annotation.campaign.watching import begin_watched, has_news
from budgetxfer.errors import InputError
from budgetxfer.settings import Settings
from tests.annotation.annotators import tiny_campaign


def test_a_refused_campaign_ends_the_run_red_and_does_not_stop_another(airflow, tmp_path):
    good, bad = tmp_path / "all/good {{ 1 }}", tmp_path / "all/bad"
    tiny_campaign(good, "classification").answer(good, run_campaign(good)["batch"])
    tiny_campaign(bad, "classification", labels=["only"])
    settings = {"BUDGETXFER_STORE": tmp_path / "store", "BUDGETXFER_CAMPAIGNS": tmp_path / "all"}
    result = airflow.test_dag({}, dag="budgetxfer_campaign", **settings)
    assert result.returncode != 0 and "Traceback" not in result.stdout
    assert "needs at least two labels" in result.stdout
    assert sorted(airflow.tasks("begin")) == [("failed", 1, "bad"), ("success", 1, "good (( 1 ))")]
    assert airflow.states("train") == airflow.states("finish") == {"success": 1}
    assert (good / "model/ngrams.safetensors").exists() and (good / "batches/002/first.xlsx").exists()


def test_a_schedule_tries_refused_input_only_once(tmp_path):
    def is_due(retry=False):
        return has_news(str(tmp_path), settings, retry=retry)

    settings = Settings(store=str(tmp_path / "artifacts"))
    tiny_campaign(tmp_path, "classification")
    assert is_due()
    run_campaign(tmp_path)
    assert not is_due(retry=True)
    for text in "never sent", "nor this":
        (tmp_path / "returned/a.json").write_text(json.dumps([{"data": {"text": text}}]))
        assert is_due()
        with pytest.raises(InputError, match="never sent"):
            begin_watched(str(tmp_path), settings, force_batch=False)
        assert not is_due() and is_due(retry=True)
