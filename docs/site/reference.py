"""Writes a page for each public header, from Doxygen's XML: reference.py XML_FOLDER PAGE_FOLDER.

It fails if a header, a type or a free function has no comment. Overloads may share one.
"""

import sys
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

INTRODUCTION = """# C++ reference

These pages list every public name, header by header. They are generated from the headers' comments.
The names are in the namespace `kernwerk`, which the manual shortens to `kw`.
Whatever is in the namespace `detail` may change with any release, and is left out.

| Header | Contents |
|---|---|
"""


@dataclass(order=True)
class Declaration:
    header: str
    line: int
    kind: str
    name: str
    parameters: str
    summary: str


def text_of(element: Element | None) -> str:
    return "" if element is None else " ".join("".join(element.itertext()).split())


def declaration(element: Element, name: str) -> Declaration:
    place = element.findall("location")[0].attrib
    kind = element.attrib["kind"]
    types = ", ".join(text_of(parameter) for parameter in element.findall("param/type"))
    parameters = f"({types})" if kind == "function" else ""
    brief, detailed = element.find("briefdescription/para"), element.find("detaileddescription/para")
    summary = text_of(brief) or text_of(detailed)
    return Declaration(place["file"], int(place.get("line", 0)), kind, name, parameters, summary)


def read_declarations(xml: Path) -> list[Declaration]:
    """The headers, and what they declare outside classes, in their own order."""
    compounds = [c for file in xml.glob("*.xml") for c in ElementTree.parse(file).iter("compounddef")]
    by_id = {compound.attrib["id"]: compound for compound in compounds}
    found = []
    for compound in compounds:
        name = text_of(compound.find("compoundname"))
        if compound.get("kind") == "file":
            found.append(declaration(compound, name))
        if compound.get("kind") == "namespace":
            for inner in compound.findall("innerclass"):
                found.append(declaration(by_id[inner.attrib["refid"]], text_of(inner)))
            for member in compound.iter("memberdef"):
                found.append(declaration(member, f"{name}::{text_of(member.find('name'))}"))
    return sorted(found)


def page_text(header: str, declarations: list[Declaration]) -> str:
    title = header.removeprefix("kernwerk/")
    namespace = declarations[-1].name.rpartition("::")[0]
    text = f"{title}\n{'=' * len(title)}\n\n``#include <{header}>``, namespace ``{namespace}``\n\n"
    for entry in declarations:
        if entry.kind == "file":
            text += f".. doxygenfile:: {header}\n   :sections: briefdescription detaileddescription\n\n"
        else:
            text += f".. doxygen{entry.kind}:: {entry.name}{entry.parameters}\n\n"
    return text


def write_pages(declarations: list[Declaration], folder: Path) -> None:
    rows, contents = "", ""
    files = [entry for entry in declarations if entry.kind == "file"]
    for file in sorted(files, key=lambda entry: Path(entry.header).parent):
        name = file.header.removeprefix("kernwerk/")
        page = name.replace("/", "-").replace(".hpp", ".rst")
        own = [entry for entry in declarations if entry.header == file.header]
        if own == [file]:
            continue
        (folder / page).write_text(page_text(file.header, own))
        rows += f"| [{name}]({page}) | {file.summary} |\n"
        contents += f"{page}\n"
    (folder / "index.md").write_text(f"{INTRODUCTION}{rows}\n```{{toctree}}\n:hidden:\n\n{contents}```\n")


def main(xml: Path, pages: Path) -> None:
    declarations = read_declarations(xml)
    commented = {(entry.header, entry.name) for entry in declarations if entry.summary}
    missing = [entry for entry in declarations if (entry.header, entry.name) not in commented]
    if missing:
        sys.exit("\n".join(f"{entry.header}:{entry.line}: {entry.name} has no comment" for entry in missing))
    write_pages(declarations, pages)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
