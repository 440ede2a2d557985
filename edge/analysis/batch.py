"""Many recordings, here or on a cluster. One that fails does not stop the others."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from edge.analysis.run import Options, analyze
from edge.errors import UserError
from sensors.errors import SensorsError
from sensors.recordings import main_file, recording_stem
from sensors.recordings.channels import parse_requests


@dataclass(frozen=True)
class Outcome:
    path: Path
    text: str  # what was found and where it is, or what went wrong
    failed: bool = False
    notes: Sequence[str] = ()


def analyze_all(
    paths: Sequence[Path],
    out: Path,
    options: Options,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[float], None] = lambda share: None,
) -> Iterator[Outcome]:
    """An outcome for each recording, as it finishes."""
    parse_requests(options.channels)  # a bad option is reported once, not for every file
    paths, clashes = _without_clashes(paths)
    yield from clashes
    out.mkdir(parents=True, exist_ok=True)
    if scheduler is None and (jobs == 1 or len(paths) < 2):
        for done, path in enumerate(paths):

            def within(share: float, done: int = done) -> None:
                progress((done + share) / len(paths))

            yield _attempt(path, out, options, within)
        return
    for done, outcome in enumerate(_in_parallel(paths, out, options, jobs, scheduler), 1):
        progress(done / len(paths))
        yield outcome


def _without_clashes(paths: Sequence[Path]) -> tuple[list[Path], list[Outcome]]:
    """100.hea and 100.dat are one recording. a/100 and b/100 would overwrite each other."""
    by_stem: dict[str, dict[Path, Path]] = defaultdict(dict)
    for path in paths:
        by_stem[recording_stem(path).casefold()].setdefault(main_file(path).resolve(), path)
    alone, clashes = [], []
    for namesakes in by_stem.values():
        first, *others = namesakes.values()
        if others:
            text = (
                f"{', '.join(map(str, namesakes.values()))} would share the folder "
                f"{recording_stem(first)}. Analyze them with a different --out each."
            )
            clashes.append(Outcome(first, text, failed=True))
        else:
            alone.append(first)
    return alone, clashes


def _in_parallel(
    paths: Sequence[Path], out: Path, options: Options, jobs: int | None, scheduler: str | None
) -> Iterator[Outcome]:
    import joblib

    from models.cluster import workers

    if scheduler:  # its workers have working folders of their own
        paths, out = [path.absolute() for path in paths], out.absolute()

    def outcomes(paths: Sequence[Path]) -> Iterator[Outcome]:
        run = joblib.Parallel(return_as="generator_unordered", batch_size=1)
        for outcome in run(joblib.delayed(_attempt)(path, out, options) for path in paths):
            if outcome.failed or (out / recording_stem(outcome.path)).is_dir():
                yield outcome
            else:
                text = f"{outcome.path}: its results are on the worker's own disk. Share {out}."
                yield Outcome(outcome.path, text, failed=True)

    with workers(min(jobs or joblib.cpu_count(), max(1, len(paths))), scheduler):
        yield from _despite_deaths(paths, outcomes)


def _despite_deaths(
    paths: Sequence[Path], outcomes: Callable[[Sequence[Path]], Iterator[Outcome]]
) -> Iterator[Outcome]:
    """A worker that is killed, say for its memory, ends joblib's whole run and names no file.

    So the rest are run again in halves, until the one to blame stands alone.
    """
    left = dict.fromkeys(paths)
    try:
        for outcome in outcomes(paths):
            del left[outcome.path]
            yield outcome
    except Exception as error:  # each backend has its own kinds
        if len(paths) == 1:
            text = f"{paths[0]}: its worker died, perhaps out of memory ({type(error).__name__})."
            yield Outcome(paths[0], text, failed=True)
            return
        rest = list(left)
        for half in filter(None, (rest[: len(rest) // 2], rest[len(rest) // 2 :])):
            yield from _despite_deaths(half, outcomes)


def _attempt(
    path: Path, out: Path, options: Options, progress: Callable[[float], None] | None = None
) -> Outcome:
    folder = out / recording_stem(path)
    try:
        result = analyze(path, folder, options, progress)
    except (SensorsError, UserError) as error:
        return Outcome(path, str(error), failed=True)
    except OSError as error:
        return Outcome(path, f"{path}: cannot write {folder}: {error.strerror}.", failed=True)
    except Exception as error:
        return Outcome(path, f"{path}: a fault in cardioedge stopped it: {error!r}", failed=True)
    return Outcome(path, f"{folder}: {result.summary}", notes=result.notes)
