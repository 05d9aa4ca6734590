import json

import pytest
from django.utils import translation

from dashboard.messages import MessageField, translated
from runner.messages import WORDINGS, CountedWording, Wording, listing, sentences


@pytest.fixture
def wordings(monkeypatch):
    """Their texts are in Django's own Chinese catalog."""
    monkeypatch.setattr("runner.messages.WORDINGS", copy := dict(WORDINGS))
    monkeypatch.setattr("dashboard.messages.WORDINGS", copy)
    Wording("test.required", "This field is required.")
    Wording("test.choice", "Value %(value)r is not a valid choice.")
    CountedWording("test.files", "%(count)s file", "%(count)s files")
    return copy


def stored_and_read(text):
    field = MessageField()
    return field.from_db_value(field.get_prep_value(text))


def in_chinese(text):
    with translation.override("zh-hans"):
        return translated(text)


def test_a_stored_message_is_english_until_a_page_translates_it(wordings):
    message = stored_and_read(sentences(wordings["test.required"](), "", "100%(x)s"))
    assert message == "This field is required. 100%(x)s"
    assert in_chinese(message) == "这个字段是必填项。100%(x)s"


def test_a_stored_message_follows_its_rewording(wordings):
    wordings["test.required"].text = "An older wording."
    message = stored_and_read(wordings["test.required"]())
    wordings["test.required"].text = "This field is required."
    assert (message, in_chinese(message)) == ("An older wording.", "这个字段是必填项。")


def test_a_retired_wording_or_other_values_leave_the_stored_english(wordings):
    retired, changed = wordings["test.required"](), wordings["test.choice"](value="a")
    del wordings["test.required"]
    changed.values = {"other": "a"}
    assert [in_chinese(retired), in_chinese(changed)] == [retired, changed]


def test_a_count_chooses_the_plural(wordings):
    assert listing(wordings["test.files"](count=n) for n in (1, 2)) == "1 file, 2 files"


def test_plain_text_stays_as_it_is_even_if_it_looks_like_a_message(wordings):
    forged = json.dumps({"message": "x", "code": "test.required", "values": {}})
    for text in ("", "This field is required.", forged, forged[:20]):
        assert in_chinese(stored_and_read(text)) == text
    assert MessageField().get_prep_value("Plain.") == "Plain."


def test_an_error_keeps_its_messages_code(wordings):
    assert str(ValueError(wordings["test.required"]())).code == "test.required"


def test_a_code_has_one_wording(wordings):
    with pytest.raises(ValueError, match="test.required"):
        Wording("test.required", "Another.")
