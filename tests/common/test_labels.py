import pytest

from orchestrator.common.labels import label_key


@pytest.mark.parametrize(
    ("typed", "typeset"),
    [
        ("Fitter's kit", "FITTER\u2019S\u00a0 KIT"),
        ("Fitter's kit", "Fitter\u00b4s kit"),
        ("caf\u00e9", "cafe\u200d\u0301"),
        ("SEAL-1", "\uff33\uff25\uff21\uff2c\uff0d\uff11"),
        ("SEAL-1", "\ufeffSE\u00adAL\u2011\u200b1\u200e\x00"),
        ("-5", "\u22125"),
        ("filter...", "\ufb01lter\u2026"),
        ('1 1/2" hose', "1\u00bd\u2033 hose"),
        ("M8x20", "M8\u00d720"),
        ("m2", "m\u00b2"),
        ("\u30dd\u30f3\u30d7", "\uff8e\uff9f\uff9d\uff8c\uff9f"),
        ("\u2764", "\u2764\ufe0f"),
        ("two words", "two\twords\n"),
    ],
)
def test_one_label_however_it_is_typeset(typed, typeset):
    assert label_key(typeset) == label_key(typed)


def test_different_codes_never_merge():
    codes = ["BRG-7", "BRG-7A", "BRG7", "BRG 7", "BRG-07", "4.1", "4.10", "41", "4,1", "-4.1", "C", "C#", "C++"]
    codes += ["102", "10\u00b2", "10\u2082", "11/2", "1\u00bd", "2'", "2\u2033", "resume", "r\u00e9sum\u00e9"]
    codes += ["\u30cf", "\u30d0", "\u30d1", "\u0915", "\u0915\u093f"]

    assert len(set(map(label_key, codes))) == len(codes)
