from docs.make_reference import PAGE, reference


def test_the_reference_page_is_what_the_registries_say():
    assert PAGE.read_text(encoding="utf-8") == reference(), "run docs/make_reference.py"
