"""DLT pipelines, as a kind of source."""

import re

from hexdlt.catalog.lookups import Lookups
from hexdlt.sources.analysis import Analysis
from hexdlt.sources.code import Statement
from hexdlt.sources.dlt.pipeline import Pipeline, PipelineSource
from hexdlt.sources.kind import BaseKind, Rows, Summary


class DltKind(BaseKind[PipelineSource, Pipeline]):
    name = "dlt"
    noun = long_noun = "pipeline"
    platform = "Databricks"
    raw_type = PipelineSource
    parsed_type = Pipeline
    runs_as_graph = True
    owns_tables = True

    def parse(self, raw: PipelineSource) -> Pipeline:
        from hexdlt.sources.dlt.pipeline_parsing import parse_pipeline

        return parse_pipeline(raw)

    def mask(self, raw: PipelineSource) -> PipelineSource:
        from hexdlt.sources.dlt.pipeline_parsing import masked_source

        return masked_source(raw)

    def analyse(self, source: Pipeline, lookups: Lookups) -> Analysis:
        from hexdlt.sources.dlt.pipeline_analysis import analyse_pipeline

        return analyse_pipeline(source, lookups)

    def declares(self, statement: Statement) -> bool:
        from hexdlt.sources.dlt.declarations import declares_dataset

        return declares_dataset(statement)

    def summary(self, source: PipelineSource | Pipeline) -> Summary:
        if isinstance(source, PipelineSource):
            files = [(file.path, file.text.count("\n")) for file in source.files]
            return {"file count": len(files), "files": Rows(("file", "lines"), files)}
        starts = [(f"{s.file}:{s.line}", re.split(r"[\n('\"=]", s.text.strip()[:100])[0]) for s in source.statements]
        return {"statement count": len(starts), "statements": Rows(("place", "begins"), starts)}


DLT = DltKind()
