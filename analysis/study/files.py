"""Studies from command-line paths and study files, and back to study files."""

import os
import re
import tomllib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from gwaudit.analysis.errors import UsageError
from gwaudit.analysis.study.followup import FollowupSpec
from gwaudit.analysis.study.keys import explain_invalid
from gwaudit.analysis.study.model import LARGEST_LIMIT, PrintedSpec, SourceSpec, Study, as_followup
from gwaudit.analysis.study.printed import parse_printed
from gwaudit.analysis.study.spelling import parameters_named, with_standard_keys
from gwaudit.analysis.study.strain import SettingsSpec

_LARGEST_STUDY = 16 * 2**20
_OF_THE_WHOLE_STUDY = ("seed", "where", "common_prior", "within")


def is_study_file(path: Path) -> bool:
    return path.suffix.lower() == ".toml"


def load_study(
    paths: Iterable[Path | str | Study],
    *,
    event: str | None = None,
    published: Iterable[Path | str] = (),
    parameters: Sequence[str] = (),
    seed: int | None = None,
    where: str = "",
    within: float | None = None,
    strain: Iterable[Path | str] = (),
) -> Study:
    """One study from posterior files, folders, archives and study files. Only study files are opened."""
    parts = [_part(path) for path in paths]
    for path in map(absolute, published):
        parts.append(Study(published=read_study(path).published) if is_study_file(path) else Study(catalogues=(path,)))
    given: dict[str, Any] = {"seed": seed, "within": within, "where": where or None}
    settings = {name: _the_one(parts, name) for name in _OF_THE_WHOLE_STUDY if given.get(name) is None}
    if within is not None and not 0 < within < LARGEST_LIMIT:
        raise UsageError(f"--within is in nats, above 0 and below {LARGEST_LIMIT}; got {within:g}")
    if where:  # a study's own cut stands
        given["where"] = " and ".join(filter(None, (_the_one(parts, "where"), where)))
    parameters = parameters_named(parameters, "--parameters") or [name for part in parts for name in part.parameters]
    event = event and event.encode(errors="backslashreplace").decode()
    sources = [replace(spec, event=spec.event or event) for part in parts for spec in part.source]
    study = Study(
        source=tuple(replace(spec, event=spec.event and _capitalised(spec.event)) for spec in sources),
        published=tuple(replace(table, event=_capitalised(table.event)) for part in parts for table in part.published),
        show=tuple(
            replace(each, event=each.event and _capitalised(each.event)) for part in parts for each in part.show
        ),
        strain=tuple(dict.fromkeys([*(path for part in parts for path in part.strain), *map(absolute, strain)])),
        followup=as_followup([spec for part in parts for spec in part.followups]),
        settings=tuple(table for part in parts for table in part.settings),
        catalogues=tuple(path for part in parts for path in part.catalogues),
        parameters=tuple(sorted(set(parameters_named(parameters, "parameters")))),
        **settings | {name: value for name, value in given.items() if value is not None},
    )
    if not study.source and all(spec.settings_from for spec in study.followups):
        raise UsageError("nothing to audit: give a posterior file, or a study with a [[source]] or a whole [followup]")
    return study


def _the_one(parts: Sequence[Study], key: str) -> Any:
    """A setting that holds for a whole run."""
    default = getattr(Study(), key)
    stated = [value for part in parts if (value := getattr(part, key)) != default]
    if any(value != stated[0] for value in stated):
        raise UsageError(f"these study files each have their own `{key}`; run them one at a time")
    return stated[0] if stated else default


def _capitalised(event: str) -> str:
    return re.sub(r"(?i)^gw(?=\d{6})", "GW", event)


def _part(given: Path | str | Study) -> Study:
    if isinstance(given, Study):
        return given
    path = absolute(given)
    return read_study(path) if is_study_file(path) else Study(source=(SourceSpec(path=path),))


def absolute(given: Path | str, folder: Path = Path()) -> Path:
    """Links are not followed: the name that the user gave may be the one that names the event."""
    try:
        path = (folder / os.path.expanduser(given)).absolute()  # noqa: PTH111 - Path.expanduser raises on "~$draft.csv"
    except FileNotFoundError as error:
        raise UsageError(f"{given}: the working directory no longer exists; change to one that does") from error
    if path.name == "..":
        return path.resolve()
    return path.parent.resolve() / path.name if ".." in path.parts else path


def read_study(path: Path) -> Study:
    try:
        if path.stat().st_size > _LARGEST_STUDY:
            raise UsageError(f"{path.name}: is too large for a study file")
        text = path.read_text(encoding="utf-8-sig")
        tables = tomllib.loads(text)
    except OSError as error:
        raise UsageError(f"{path.name}: cannot be read: {(error.strerror or str(error)).lower()}") from error
    except UnicodeDecodeError as error:
        raise UsageError(f"{path.name}: is not UTF-8 text, as TOML must be; save it as UTF-8") from error
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path.name}: is not valid TOML: {error}") from error
    try:
        return study_from_tables(tables, path.parent, text)
    except UsageError as error:
        raise UsageError(f"{path.name}: {error}") from error


def study_from_tables(tables: dict[str, Any], folder: Path, text: str = "") -> Study:
    """Validate a study's tables, whose paths are relative to `folder`. `text` lets a message name the line."""
    for source in tables["source"] if isinstance(tables.get("source"), list) else ():
        if isinstance(source, dict) and isinstance(source.get("assumed_prior"), str):
            source["assumed_prior"] = {"file": source["assumed_prior"]}
    if isinstance(tables.get("strain"), str):
        tables["strain"] = [tables["strain"]]
    try:
        study = msgspec.convert(with_standard_keys(tables), Study, dec_hook=lambda _, value: _path_in(folder, value))
    except msgspec.ValidationError as error:
        raise UsageError(explain_invalid(error, text)) from error
    _check_published(study)
    if any(spec.settings_from for spec in study.followups):
        given = tables["followup"] if isinstance(tables["followup"], list) else [tables["followup"]]
        study = replace(study, followup=as_followup(list(map(_with_stated_keys, study.followups, given, strict=True))))
    return replace(study, parameters=parameters_named(study.parameters, "parameters"))


def _with_stated_keys(spec: FollowupSpec, given: dict[str, Any]) -> FollowupSpec:
    """A key may be stated at its default, which the follow-up alone would not show."""
    keys = {*spec.stated, *given, *(f"prior.{key}" for key in given.get("prior", ()))}
    return replace(spec, stated=tuple(sorted(filter(_is_a_setting, keys)))) if spec.settings_from else spec


def _is_a_setting(key: str) -> bool:
    shared = {*SettingsSpec.__struct_fields__} & {*FollowupSpec.__struct_fields__}
    return key.startswith("prior.") or key in shared - {"event", "detectors", "prior"}


def _path_in(folder: Path, value: Any) -> Path:
    if not isinstance(value, str) or not value or re.search(r"[\x00-\x1f]", value):
        raise TypeError("Expected a path in quotes, with forward slashes")
    return absolute(value, folder)


def _check_published(study: Study) -> None:
    for table in study.published:
        where = f"published values of {table.event}"
        parameters_named(table.values, where)
        for name, value in table.values.items():
            try:
                parse_printed(value.printed if isinstance(value, PrintedSpec) else value)
            except ValueError as error:
                raise UsageError(f"{where}: {name}: {error}") from error


def study_text(study: Study, folder: Path) -> str:
    """The study as a file to be kept in `folder`."""
    import tomli_w

    home = absolute(folder).resolve()

    def relative(path: Path) -> str:
        text = Path(os.path.relpath(absolute(path).parent.resolve(), home), path.name).as_posix()
        if re.search("[\ud800-\udfff]", text):
            raise UsageError(f"{text!a} is not UTF-8, so a study file cannot name it; rename it")
        return text

    return tomli_w.dumps(msgspec.to_builtins(study, enc_hook=relative))


def save_study(study: Study, path: Path) -> None:
    """Write a new study file; an existing file is never replaced."""
    if not is_study_file(path):
        raise UsageError(f"{path}: a study file's name ends in .toml")
    text, created = study_text(study, path.parent), False
    try:
        with path.open("x", encoding="utf-8") as file:
            created = True
            file.write(text)
    except OSError as error:
        if created:
            path.unlink()
        raise UsageError(f"{path}: cannot be written: {(error.strerror or str(error)).lower()}") from error
