import logging

import pytest
from readers.reading import values

WESTERN = ["Öffnen", "Größe", "café", "µs", "naïve", "año", "São", "Ærø", "€uro", "±"]
NAMES = [
    *((name, encoding) for name in WESTERN for encoding in ("utf-8", "cp1252")),
    *((name, encoding) for name in ("検索", "ソート", "書き込み処理") for encoding in ("utf-8", "shift_jis")),
    ("сортировка", "cp1251"),
    ("启动时间", "gbk"),
]


@pytest.mark.parametrize(("name", "encoding"), NAMES)
def test_a_short_file_keeps_its_names(name, encoding):
    assert values(f"name,value,unit\n{name},412,ms\n".encode(encoding)) == {f"{name} time": 0.412}


@pytest.mark.parametrize(("encoding", "told"), [("shift_jis", True), ("utf-8", False), ("utf-16", False)])
def test_the_user_is_told_of_a_guessed_code_page(caplog, encoding, told):
    caplog.set_level(logging.INFO)
    values("name,value,unit\nソート,412,ms\n".encode(encoding))
    assert ("save it as UTF-8" in caplog.text) == told


def test_one_accent_far_into_a_long_file_is_read():
    log = "compiling\n" * 50_000 + "café x 1,431 ops/sec +/-0.74% (93 runs sampled)\n"
    assert values(log.encode("cp1252")) == {"café throughput": 1431}
