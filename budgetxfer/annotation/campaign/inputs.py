"""Every file that a round reads, fetched once, so that one fingerprint tells whether anything has changed."""

from dataclasses import dataclass
from importlib.metadata import version

from budgetxfer.annotation.campaign.config import Campaign, read_campaign
from budgetxfer.annotation.campaign.folder import File, Folder
from budgetxfer.annotation.campaign.records import Batch
from budgetxfer.artifacts import keys
from budgetxfer.errors import InputError


@dataclass(frozen=True)
class Inputs:
    campaign: Campaign
    text: list[File]
    labelled: list[File]
    test: list[File]
    returned: list[File]
    batches: list[Batch]
    handed_out: list[int]
    fingerprint: str  # of the user's files


def read_inputs(folder: Folder) -> Inputs:
    config = folder.config_file()
    campaign = read_campaign(config.data, config.name)
    folder.check_is_ours(campaign.model.id if campaign.model else "")
    text = [file for pattern in campaign.text for file in folder.files(pattern, "text")]
    labelled = [file for pattern in campaign.labelled for file in folder.files(pattern, "labelled")]
    test = folder.files(campaign.test, "test") if campaign.test else []
    returned, handed_out, batches = folder.returned(), folder.handed_out(), folder.batches()
    if batches and batches[0].kind != campaign.task:
        raise InputError(
            f"{config.name}: the batches were sent for {batches[0].kind}. Start a new campaign for this task."
        )
    hashes = [[(name, keys.sha256(data)) for name, data in files] for files in (text, labelled, test, returned)]
    fingerprint = keys.fingerprint([version("budgetxfer"), keys.VERSIONS, keys.sha256(config.data), hashes])
    return Inputs(campaign, text, labelled, test, returned, batches, handed_out, fingerprint)
