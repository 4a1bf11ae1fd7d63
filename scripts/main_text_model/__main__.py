"""Train the model of main text, or score its training by cross-validation.

    python -m scripts.main_text_model [--folds N]

Needs the `benchmarks` extra, the labelled pages in $PAGEKIN_TEST_DATA, and Debian's python3.11-doc,
postgresql-doc-15, sqlite3-doc, openjdk-17-doc, rust-doc and cppreference-doc-en-html.
"""

import argparse
from itertools import compress

from analysis.content.boilerplate import Boilerplate
from analysis.content.main_text import select
from analysis.content.model.trained import FILE
from analysis.content.page_text import shown_lines
from benchmarks.labelled_texts import print_scores
from scripts.main_text_model.examples import all_examples
from scripts.main_text_model.fitting import fit_model


def cross_validate(examples, folds):
    """Every stage is fitted anew without the sites that it is scored on."""
    for fold in range(folds):
        model = fit_model([each for each in examples if each.fold(folds) != fold and len(each.labels)])
        for each in examples:
            if each.fold(folds) == fold and each.kind not in ("whole site", "plain"):
                shown = shown_lines(each.page, select(each.page, Boilerplate(), model))
                yield each.kind, "\n".join(compress(each.page.layout.lines, shown)), each.truth


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--folds", type=int, help="cross-validate by site, and save nothing")
    folds, examples = parser.parse_args().folds, list(all_examples())
    if folds:
        print_scores(cross_validate(examples, folds))
    else:
        fit_model([each for each in examples if len(each.labels)]).save(FILE)


if __name__ == "__main__":
    main()
