"""Hex projects, as a kind of source."""

from hexdlt.catalog.lookups import Lookups
from hexdlt.sources.analysis import Analysis
from hexdlt.sources.hex.project import Export, Project
from hexdlt.sources.kind import BaseKind, Rows, Summary
from hexdlt.sources.listing import Entry


class HexKind(BaseKind[Export, Project]):
    name = "hex"
    noun = "project"
    long_noun = "Hex project"
    platform = "Hex"
    raw_type = Export
    parsed_type = Project
    has_apps = True

    def parse(self, raw: Export) -> Project:
        from hexdlt.sources.hex.export import parse_export

        return parse_export(raw)

    def mask(self, raw: Export) -> Export:
        from hexdlt.sources.hex.export import masked_export

        return masked_export(raw)

    def analyse(self, source: Project, lookups: Lookups) -> Analysis:
        from hexdlt.sources.hex.project_analysis import analyse_project

        return analyse_project(source, lookups)

    def title_of(self, entry: Entry) -> str:
        # In a folder's listing, the entry's title is only the file's name, so the key is shown instead.
        return entry.key

    def summary(self, source: Export | Project) -> Summary:
        if isinstance(source, Export):
            way = "the cells API" if source.from_cells_api else "an export"
            return {"file": source.file, "read through": way, "characters": len(source.content)}
        cells = [(cell.label or "", cell.type, ", ".join(cell.variables), cell.line) for cell in source.cells]
        table = Rows(("label", "type", "defines", "line"), cells)
        return {"cell count": len(cells), "cells": table}


HEX = HexKind()
