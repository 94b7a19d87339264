"""Scripts and jobs, as a kind of source."""

from hexdlt.catalog.lookups import Lookups
from hexdlt.sources.analysis import Analysis
from hexdlt.sources.kind import BaseKind, Rows, Summary
from hexdlt.sources.scripts.script import Script


class ScriptKind(BaseKind[Script, Script]):
    name = noun = long_noun = "script"
    reads_without_nodes = True
    raw_type = parsed_type = Script

    def parse(self, raw: Script) -> Script:
        from hexdlt.sources.scripts.cells import parse_script

        return parse_script(raw)

    def mask(self, raw: Script) -> Script:
        from hexdlt.sources.scripts.cells import masked_script

        return masked_script(raw)

    def analyse(self, source: Script, lookups: Lookups) -> Analysis:
        from hexdlt.sources.scripts.script_analysis import analyse_script

        return analyse_script(source, lookups)

    def summary(self, source: Script) -> Summary:
        return {"file count": len(source.files), "files": Rows(("file",), [(file,) for file in source.files])}


SCRIPTS = ScriptKind()
