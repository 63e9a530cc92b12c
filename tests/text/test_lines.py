import pytest
from hypothesis import given
from hypothesis import strategies as st

from memex.text import lines


def text_of(output):
    return "".join(lines.decode(block.data) for block in lines.blocks(output))


@given(st.text("ab é😀\n", min_size=1), st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]))
def test_blocks_hold_the_whole_text_and_know_their_lines(text, codec):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lines, "CHUNK", 16)
        seen = ""
        for block in lines.blocks(text.encode(codec)):
            assert block.first == seen.count("\n") + 1
            seen += block.data.decode()
    assert seen == text


def test_each_stream_has_its_own_encoding_and_starts_a_line(tmp_path):
    (out := tmp_path / "out").write_bytes("één".encode("utf-16"))
    (err := tmp_path / "err").write_bytes(b"caf\xe9\n")
    assert text_of([out, err]) == "één\ncafé\n"


@pytest.mark.parametrize(
    ("text", "codec"),
    [
        ("Échec: le fichier «año» est déjà créé à São Paulo, größer als üblich\n", "latin-1"),
        ("错误：无法打开配置文件，请检查文件路径和访问权限是否正确\n", "gb18030"),
    ],
)
def test_legacy_encodings_are_told_apart(text, codec):
    assert lines.text_of((text * 3).encode(codec)) == text * 3


def test_a_stray_byte_does_not_spoil_a_utf8_log():
    text = "✓ passed — 日本語\n"
    data = text.encode() + b"caf\xe9\n"
    assert text_of(data) == lines.text_of(data) == f"{text}caf\ufffd\n"


def test_noise_that_looks_like_a_byte_order_mark_does_not_spoil_a_log():
    assert "ordinary line\n" in text_of(b"\xff\xfe\xfd ordinary line\n")


@pytest.mark.parametrize("before_the_end", [30, 500])
def test_a_private_key_is_never_split_between_blocks(before_the_end):
    key = b"-----BEGIN PRIVATE" + b" KEY-----\n" + (b"MIIEvQIBADAN" * 5 + b"\n") * 20 + b"-----END PRIVATE KEY-----\n"
    log = b"\n" * (lines.CHUNK - before_the_end) + key + b"\n" * 2 * lines.CHUNK
    blocks = list(lines.with_whole_keys(lines.blocks(log)))
    assert key in blocks[0].data and b"".join(block.data for block in blocks) == log
    assert blocks[1].first == blocks[0].last + 1
