"""The reference is generated, and has something to say of every name and argument."""

import re
from dataclasses import is_dataclass

from docs import reference


def test_the_page_is_not_stale():
    assert reference.PAGE.read_text("utf-8") == reference.page(), "run python docs/reference.py"


def test_every_public_name_documents_its_arguments():
    missing = []
    for _, name, thing in reference.public_things():
        doc = reference.own_doc(thing)
        has_a_table = name == "Config" and is_dataclass(thing)  # docs/training.md
        arguments = [] if has_a_table else reference.arguments_of(thing) or []
        missing += [name] * (not doc)
        missing += [f"{name}({a.name})" for a in arguments if not re.search(rf"\b{a.name}\b", doc)]
    assert missing == []
