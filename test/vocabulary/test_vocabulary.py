import pytest

from s_agent_ros.errors import InputError
from s_agent_ros.vocabulary.vocabulary import Vocabulary


def test_the_default_vocabulary(vocabulary):
    assert 190 <= len(vocabulary.things) <= 220
    assert {"piano", "bed", "toilet", "bathtub", "television"} <= vocabulary.things.keys()
    assert "foosball" not in str(vocabulary)
    assert vocabulary.canonical(" Couch") == "sofa"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("things: {sofa: {synonyms: [seat]}, chair: {synonyms: [seat]}}", "'seat' is listed under"),
        ("things: {sofa: {synonym: [couch]}}", "unknown key 'things.sofa.synonym'"),
        ("things: {sofa: {size_m: [3, 1]}}", "size_m"),
        ("things: {}", "at least 1"),
    ],
)
def test_the_error_for_an_invalid_vocabulary_names_the_cause(tmp_path, text, cause):
    (tmp_path / "words.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        Vocabulary.load(tmp_path / "words.yaml")
