import pytest

from budgetxfer.words import duplicate_key


def test_copies_share_a_key_and_text_with_no_letter_has_none():
    assert duplicate_key("@user Allah ya kyauta!! https://t.co/x 😭") == duplicate_key("allah ya kyauta") != ""
    assert duplicate_key("Allah ya isa") != duplicate_key("allah ya kyauta")
    assert duplicate_key(".") == duplicate_key("1 2 3 4 .") == ""


def test_a_fragment_matches_its_exact_copy_alone():
    assert "" != duplicate_key("Thank you .") != duplicate_key("thank you !")
    assert "" != duplicate_key("@user") != duplicate_key("@other")


@pytest.mark.parametrize(
    ("text", "copy"),
    [("ልጁ፡ወደ፡ገበያ፡ሄደ።", "ልጁ ወደ ገበያ ሄደ"), ("孩子今天去了市场。", "孩子今天去了市场!"), ("เด็กไปตลาด", "@user เด็กไปตลาด")],
)
def test_words_are_counted_in_scripts_that_write_no_spaces(text, copy):
    assert duplicate_key(text) == duplicate_key(copy) != ""
