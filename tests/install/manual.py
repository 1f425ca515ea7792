"""Reads the manual: its pages, their blocks of code, and the commands in those."""

import re
import shlex
import textwrap
from dataclasses import dataclass

from support import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$|(?<=\n\n)((?:^    [^\n]*\n)+)", re.M | re.S)


@dataclass
class Block:
    place: str
    language: str
    text: str
    file: str = ""  # a block that follows the line "`NAME`:" is that file

    def commands(self):
        if self.language == "sql":
            return [f"tickline sql run.tkl -- {shlex.quote(self.text.strip())}"]
        if self.language == "yaml":
            return split(textwrap.dedent("".join(re.findall(r"run: \|\n((?:    .*\n)+)", self.text))))
        if re.search(r"^\$ ", self.text, re.M):
            return re.findall(r"^\$ (.*)", self.text, re.M)
        if self.language in ("sh", "bat") or re.search(r"^tickline [a-z]", self.text, re.M):
            return split(self.text)
        return []


def split(script):
    """Its commands. One goes on past its line after a backslash, or inside quotes."""
    commands, pending = [], ""
    for line in script.splitlines():
        pending += line + "\n"
        try:
            if shlex.split(pending, comments=True) and not line.endswith("\\"):
                commands.append(pending.strip())
        except ValueError:
            continue
        if not line.endswith("\\"):
            pending = ""
    assert not pending, f"unfinished command: {pending}"
    return commands


def blocks(page):
    text = page.read_text()
    for found in BLOCK.finditer(text):
        before = text[:found.start()]
        file = re.search(r"\n`([\w.]+)`:\n\n\Z", before)
        yield Block(f"{page.relative_to(ROOT)}:{len(before.splitlines()) + 1}", found[1] or "",
                    found[2] or textwrap.dedent(found[3]), file[1] if file else "")


def prose(page):
    return BLOCK.sub("", page.read_text())


def code_spans(page):
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose(page))]


def links(page):
    """Pairs of a file and an anchor, which may be empty."""
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", re.sub(r"`[^`]+`", "", prose(page))):
        if "://" not in target:
            yield (page.parent / target).resolve() if target else page, anchor


def anchors(page):
    titles = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^-\w ]", "", title.lower()).replace(" ", "-") for title in titles}
