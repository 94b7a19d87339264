"""Makes pipelines of the source files that no bundle accounts for."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from hexdlt.clients.folders.checkout import Checkout
from hexdlt.clients.folders.pipeline_candidates import Candidates
from hexdlt.clients.pipeline_files import PipelineFiles
from hexdlt.model.findings import Code, Finding
from hexdlt.model.placeholders import readable
from hexdlt.settings import DatabricksSettings
from hexdlt.sources.code import without_secrets
from hexdlt.sources.dlt.file_outlines import outlines_of
from hexdlt.sources.dlt.file_recognition import runs_only_in_pipelines
from hexdlt.sources.dlt.grouping import LOOSE_KEY, Group, grouped
from hexdlt.sources.dlt.pipeline import PipelineSource
from hexdlt.sources.dlt.specs import Spec
from hexdlt.sources.notebooks import masked_file


def loose_spec(folder: str, settings: DatabricksSettings) -> Spec:
    """Returns the settings that the loose files under a folder are taken to run with."""
    defaults = settings.defaults
    return Spec(
        key=LOOSE_KEY,
        name="Loose files",
        root=folder,
        catalog=defaults.catalog or ("hive_metastore" if defaults.schema_name else None),
        schema=defaults.schema_name,
        configuration=without_secrets(defaults.configuration),
        parameters=without_secrets(defaults.parameters),
    )


def loose_pipelines(
    found: Candidates,
    spec: Spec,
    location: str,
    checkout: Checkout,
    stored: Mapping[str, PipelineSource],
    keeps_groups: bool,
) -> Iterator[PipelineFiles]:
    """Yields the pipelines that the loose files under one root form.

    Args:
        found: The root's files.
        spec: What `loose_spec` gave.
        location: The root's label.
        checkout: Where modules and other files are looked for.
        stored: The loose pipelines of the last sync, by key.
        keeps_groups: Whether the files stay together as they are in `stored`, wherever there is a choice.
    """
    files = {file.path: masked_file(file) for file in found.loose.values()}
    lost = {finding.file or "" for finding in (*found.unreadable, *found.doubtful)}
    hidden = tuple(f"{finding.file}/" for finding in found.unlisted)
    # A file that cannot be read just now keeps its place, or its pipeline would be retired.
    copies = {f.path: f for one in stored.values() for f in one.files if f.path in lost or f.path.startswith(hidden)}
    everything = copies | files
    groups = [Group(LOOSE_KEY, location, list(everything), {})]
    if len(everything) > 1:
        earlier = {key: {file.path for file in source.files} for key, source in stored.items()}
        groups = grouped(
            outlines_of(list(everything.values()), spec, checkout), spec.root or ".", earlier, keeps_groups
        )
    for group in groups:
        name = spec.name if group.key == LOOSE_KEY else f"{spec.name} in {group.place or location}"
        pipeline = PipelineFiles(replace(spec, key=group.key, name=name), location, elsewhere=group.elsewhere)
        # An unreadable file that no group has is the first group's to report.
        own = {*group.paths, *(lost.difference(*(one.paths for one in groups)) if group is groups[0] else ())}
        pipeline.files = [file for path, file in files.items() if path in own]
        pipeline.unreadable = [finding for finding in found.unreadable if finding.file in own]
        pipeline.doubtful = [finding for finding in found.doubtful if finding.file in own]
        pipeline.unsettled = list(found.unlisted)
        pipeline.add_used_files(checkout)
        yield pipeline


def unselected_findings(found: Candidates, spec: Spec, checkout: Checkout, taken: set[str]) -> Iterator[Finding]:
    """Yields a finding for each file of pipeline source that a bundle holds but does not run.

    Args:
        found: The files under one root.
        spec: What `loose_spec` gave.
        checkout: Where modules and other files are looked for.
        taken: The files that pipelines are made from, modules included.
    """
    unused = (file for file in found.unselected.values() if file.path not in taken)
    files = [masked_file(file) for file in unused if runs_only_in_pipelines(file)]
    for outline in outlines_of(files, spec, checkout):
        names = dict.fromkeys(readable(dataset.name) for dataset in outline.datasets)
        if names or outline.needs:
            message = (
                f"No pipeline of the bundle selects this file, so {', '.join(names) or 'its flows'} "
                f"{'is' if len(names) == 1 else 'are'} not traced. Add it to a pipeline's libraries, or delete it."
            )
            yield Finding(Code.NO_DATASETS, message, file=outline.path)
