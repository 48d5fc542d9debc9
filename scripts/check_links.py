#!/usr/bin/env python3
"""Fails if a link in a Markdown file leads to no file, or to no heading in it. Links to the web are not followed.

Usage: check_links.py FILE...
"""
import re
import sys
from collections import Counter
from pathlib import Path
from typing import Iterator
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt
from markdown_it.token import Token


def tokens_of(page: Path) -> list[Token]:
    return list(MarkdownIt().enable("table").parse(page.read_text()))


def anchors_of(page: Path) -> set[str]:
    """As GitHub makes them from the headings."""
    tokens = tokens_of(page)
    seen: Counter[str] = Counter()
    anchors = set()
    for opening, heading in zip(tokens, tokens[1:]):
        if opening.type == "heading_open":
            words = "".join(part.content for part in heading.children or [])
            name = re.sub(r"[^\w\- ]", "", words.lower()).replace(" ", "-")
            anchors.add(f"{name}-{seen[name]}" if seen[name] else name)
            seen[name] += 1
    return anchors


def faults_in(page: Path) -> Iterator[str]:
    for part in (part for token in tokens_of(page) for part in token.children or []):
        link = str(part.attrGet("href") or part.attrGet("src") or "")
        address = urlsplit(link)
        if not link or address.scheme:
            continue
        target = page.parent / unquote(address.path) if address.path else page
        if not target.exists():
            yield f"{page}: {link} leads to no file"
        elif address.fragment and (target.suffix != ".md" or unquote(address.fragment) not in anchors_of(target)):
            yield f"{page}: {link} leads to no heading"


if __name__ == "__main__":
    sys.exit("\n".join(fault for name in sys.argv[1:] for fault in faults_in(Path(name))) or None)
