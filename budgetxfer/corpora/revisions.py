"""Turns a branch or a tag of a catalogued dataset into a commit."""

import re

from budgetxfer.corpora import download
from budgetxfer.errors import InputError, unknown

_COMMIT = re.compile(r"[0-9a-f]{7,40}")
# What a git server lists for a client. An annotated tag has a second line, with ^{}, for its commit.
_REFERENCE = re.compile(r"([0-9a-f]{40}) refs/(?:heads|tags)/([^\s\0^]+)")


def resolve(repository: str, revision: str) -> str:
    """One small request, which no API's rate limit counts."""
    if _COMMIT.fullmatch(revision):
        return revision
    listing = download.fetch(f"{repository}/info/refs?service=git-upload-pack").decode(errors="replace")
    commits = {name: commit for commit, name in _REFERENCE.findall(listing)}
    if revision not in commits:
        raise InputError(f"{repository} has an {unknown('branch or tag', revision, commits)}")
    return commits[revision]
