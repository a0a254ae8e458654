import pytest

from budgetxfer.addresses import without_secrets


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("No file at https://me:hush@host/a.tsv?sig=hush. Check it.", "No file at https://host/a.tsv. Check it."),
        ("dataset: 'HTTPS://host/get?sig=hush&lang={language}'", "dataset: 'HTTPS://host/get?lang={language}'"),
        ("http://host/a#hush, and http://me:h@sh@host/b", "http://host/a, and http://host/b"),
        ("Is me@host in data/a?b.tsv?", "Is me@host in data/a?b.tsv?"),
    ],
)
def test_only_an_address_loses_its_secrets(text, shown):
    assert without_secrets(text) == shown
