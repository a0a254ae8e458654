import pytest

from budgetxfer.files.addresses import without_queries, without_secrets


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("No file at https://me:hush@host/a.tsv?sig=hush. Check it.", "No file at https://host/a.tsv. Check it."),
        ("dataset: 'HTTPS://host/get?sig=hush&lang={language}'", "dataset: 'HTTPS://host/get?lang={language}'"),
        ("http://host/{language}?x=hush#hush, http://me:h@sh@host/b", "http://host/{language}, http://host/b"),
        ("See https://host/a?page=2&X-Amz-Signature=hush&api_key=hush too", "See https://host/a?page=2 too"),
        ("Is me@host in data/a?b.tsv?", "Is me@host in data/a?b.tsv?"),
    ],
)
def test_only_an_address_loses_its_secrets(text, shown):
    assert without_secrets(text) == shown


@pytest.mark.parametrize(
    "prose",
    ["https://host/issues?id=7&author=ada#top says why.", "Is it at https://host/faq? Yes.", "https://host?to=me@host"],
)
def test_a_link_with_no_secret_is_kept_whole(prose):
    assert without_secrets(prose) == prose


def test_a_message_loses_every_query_whatever_its_name():
    assert without_queries("No answer from https://host/a.bin?Policy=x1.") == "No answer from https://host/a.bin."
