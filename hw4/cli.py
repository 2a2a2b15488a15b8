"""The command line. Each command imports what it needs, so that --help is instant."""

import atexit
import gc
import json
import signal
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hw4.system.errors import Hw4Error

if TYPE_CHECKING:
    import pandas as pd

SIGNALLED = 128  # plus the signal's number, as a shell reports it
_PATH = click.Path(readable=False)  # for completion; the readers say what is wrong with a file


class _Commands(click.Group):
    """Commands that end in a message, and not a traceback, when a user can mend the cause."""

    def invoke(self, ctx: click.Context) -> Any:
        for name in "SIGTERM", "SIGHUP":  # Windows has no SIGHUP, and nohup has it ignored
            if (stop := getattr(signal, name, None)) and signal.getsignal(stop) == signal.SIG_DFL:
                ctx.call_on_close(partial(signal.signal, stop, signal.signal(stop, _interrupt)))
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly
        except KeyboardInterrupt as interruption:
            click.echo("Interrupted.", err=True)
            ctx.exit(SIGNALLED + next(iter(interruption.args), signal.SIGINT))
        except Hw4Error as error:
            raise click.ClickException(str(error)) from None
        except OSError as error:
            if sys.stdout:
                _drop_unwritable_output()
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{place}{error.strerror or error}") from None
        except MemoryError:
            raise click.ClickException("there is not enough memory") from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="hw4")
def main() -> None:
    """Maximum-entropy tagging and dependency parsing."""
    atexit.register(gc.freeze)  # or a last search for garbage takes a third of a short run


@main.command()
@click.argument("treebank", metavar="TRAIN", type=_PATH)
@click.option("--dev", metavar="DEV", type=_PATH, help="Score the model on this file.")
@click.option(
    "--preset",
    type=click.Choice(["best", "fast", "homework"]),
    default="best",
    help="The most accurate model (the default), the quickest, or the assignment's.",
)
@click.option("--gold-tags", is_flag=True, help="Train the parser on the treebank's own tags.")
@click.option("--encoder", metavar="NAME|FOLDER", help="Use this pretrained encoder's vectors.")
@click.option("--seed", metavar="N", type=click.IntRange(0), default=0, help="By default 0.")
@click.option("-o", "--out", metavar="MODEL", type=_PATH, required=True, help="The file to write.")
def train(treebank: str, dev: str | None, preset: str, out: str, **options: Any) -> None:
    """Train a tagger and parser.

    TRAIN is a treebank file, a folder with train and dev files, or ewt, twt or wsj-sample.
    """
    from hw4 import api, treebanks
    from hw4.beyond import presets
    from hw4.beyond.pipeline import bare
    from hw4.system import files

    if out == files.STANDARD:
        raise Hw4Error("a model cannot go to standard output; give -o a file's name")
    files.check_output(out, [*treebanks.files_in(treebank), *filter(None, [dev])])
    corpus, held_out = treebanks.training_data(treebank)
    held_out = treebanks.read_annotated(dev) if dev else held_out
    for warning in treebanks.check(corpus, held_out):
        click.echo(f"Warning: {warning}", err=True)
    click.echo(f"Training on {corpus.size:,} words, preset {preset}.", err=True)
    model = presets.train(corpus, preset, **options)
    api.save(model, out)
    click.echo(f"Saved {click.format_filename(out)}.", err=True)
    if held_out:
        keep_tags = options["gold_tags"] and held_out.has("tag")
        click.echo(f"Scores on dev{', given its tags' * keep_tags}:", err=True)
        parsed = api.parse(model, held_out if keep_tags else bare(held_out), keep_tags)
        scores = api.evaluate(held_out, parsed)
        for name, column in {"ufeats": "feats", "lemmas": "lemma"}.items():
            if keep_tags or not (held_out.has(column) and parsed.has(column)):
                del scores[name]  # it would say nothing of the model
        _print_scores(scores)


@main.command()
@click.argument("model_file", metavar="MODEL", type=_PATH)
@click.argument("sources", metavar="[INPUT|-]...", type=_PATH, nargs=-1)
@click.option("--keep-tags", is_flag=True, help="Parse with the input's tags, features and lemmas.")
@click.option(
    "--text/--no-text",
    default=None,
    help="Whether the input is running text. By default only a .txt file is.",
)
@click.option("--lines", is_flag=True, help="Each line is exactly one sentence.")
@click.option("--tokens", is_flag=True, help="The same, with its tokens between spaces.")
@click.option("--confidence", is_flag=True, help="Write the probabilities in MISC.")
@click.option("--encoder", metavar="FOLDER", type=_PATH, help="Where the model's encoder now is.")
@click.option("-o", "--out", metavar="OUT", type=_PATH, default="-", help="The file to write.")
def parse(
    model_file: str,
    sources: tuple[str, ...],
    keep_tags: bool,
    text: bool | None,
    lines: bool,
    tokens: bool,
    confidence: bool,
    encoder: str | None,
    out: str,
) -> None:
    """Tag and parse sentences or running text, and write CoNLL-U.

    By default, this reads standard input and writes to standard output.
    """
    from hw4 import api
    from hw4.corpora import conllu, layouts
    from hw4.system import files

    if text is False and (lines or tokens):
        raise click.UsageError(
            "--lines and --tokens are for text, so --no-text cannot go with them"
        )
    by_choice = {True: "text", False: api.COLUMNS, None: None}
    mode = "tokens" if tokens else "lines" if lines else by_choice[text]
    sources = sources or (files.STANDARD,)
    for source in sources:
        if source != files.STANDARD:
            files.expanded(source).stat()  # a misspelt name fails before any work
    files.check_output(out, [model_file, *sources])
    model = api.load(model_file, encoder)
    parsed = (model.parse(each, keep_tags=keep_tags) for each in api.batches(model, sources, mode))
    try:
        conllu.write(parsed, out, parsed=True, confidence=confidence)
    except layouts.RunningTextError as error:
        raise Hw4Error(f"{error}; to parse running text, use --text") from None
    except api.ColumnsError as error:
        raise Hw4Error(f"{error}; use --no-text to read them, or else --text") from None


@main.command()
@click.argument("gold", type=_PATH)
@click.argument("system", type=_PATH)
@click.argument("second", type=_PATH, required=False)
@click.option("--by-relation", is_flag=True, help="Add each relation's precision and recall.")
@click.option("--json", "as_json", is_flag=True, help="Print fractions, as one JSON object.")
def evaluate(gold: str, system: str, second: str | None, by_relation: bool, as_json: bool) -> None:
    """Score tags, lemmas, features and trees against a treebank with the same words.

    With a SECOND system, give its gain over the first, and the gain's paired 95% interval.
    """
    from hw4 import api
    from hw4.system import files

    paths = [gold, system] if second is None else [gold, system, second]
    if paths.count(files.STANDARD) > 1:
        raise Hw4Error("only one of the files can come from standard input")
    files.check_output(files.STANDARD, [])
    truth, *systems = api.to_score(*paths)
    scores = api.compare(truth, *systems) if second else api.evaluate(truth, *systems)
    tables = [api.by_relation(truth, each) for each in systems if by_relation]
    named = dict(zip(["relations", "second_relations"], tables, strict=False))
    if as_json:
        click.echo(json.dumps(_plain(scores) | {name: _plain(named[name]) for name in named}))
        return
    if isinstance(scores, dict):
        _print_scores(scores)
    else:
        _print_table(scores.rename(str.upper))
    for path, table in zip(paths[1:], tables, strict=False):
        click.echo(f"\n{click.format_filename(files.name_of(path))}")
        _print_table(table.rename_axis(None))


@main.command()
@click.option("--treebank", metavar="NAME|FOLDER|FILE", help="ewt (default), twt, or your own.")
@click.option("--settings", metavar="FILE", type=Path, help="Your name, templates and so on.")
@click.option("--encoder", metavar="NAME|FOLDER", help="Run chapter 8, with this encoder.")
@click.option("--out", metavar="DIR", type=Path, help="By default build/<treebank>.")
@click.option("--homework", is_flag=True, help="Only the assignment's chapters.")
@click.option("--publish", is_flag=True, help="Refresh a checkout's report/ and notebooks.")
def report(**options: Any) -> None:
    """Run the notebooks, and build the report as PDF and HTML."""
    from hw4.report.build import build

    build(**options)


def _interrupt(number: int, _frame: object) -> None:
    """Stop as Ctrl-C does, which leaves no partial file."""
    raise KeyboardInterrupt(number)


def _drop_unwritable_output() -> None:
    """After a full disk, Python would try again at exit, and add a message and code of its own."""
    try:
        sys.stdout.flush()
    except OSError:
        with suppress(OSError):
            sys.stdout.close()


def _print_scores(scores: Mapping[str, float]) -> None:
    for name, score in scores.items():
        click.echo(f"{name.upper():6} {100 * score:6.2f}")


def _print_table(table: "pd.DataFrame") -> None:
    click.echo(table.to_string(float_format=lambda share: f"{100 * share:.2f}", na_rep="-"))


def _plain(scores: "pd.DataFrame | dict[str, float]") -> dict[Any, Any]:
    """The scores as JSON can hold them, with None for NaN."""
    if isinstance(scores, dict):
        return scores
    return scores.astype(object).where(scores.notna(), None).to_dict("index")
