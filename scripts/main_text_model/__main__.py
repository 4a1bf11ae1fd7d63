"""Train the model of main text, or score its training by cross-validation.

    python -m scripts.main_text_model [--folds N]

Needs the `benchmarks` extra, the labelled pages, and Debian's manuals for Python, PostgreSQL, SQLite and Java.
"""

import argparse
from collections import defaultdict

from analysis.content.boilerplate import Boilerplate
from analysis.content.main_text import select
from analysis.content.model.trained import FILE
from analysis.content.page_text import plain_lines
from benchmarks.labelled_texts import shingle_f1, word_f1
from scripts.main_text_model.examples import all_examples
from scripts.main_text_model.fitting import fit_model


def cross_validate(examples, folds):
    """Every stage is fitted anew without the sites that it is scored on."""
    pairs = defaultdict(list)
    for fold in range(folds):
        model = fit_model([each for each in examples if each.fold(folds) != fold and len(each.labels)])
        for each in examples:
            if each.fold(folds) == fold and each.kind not in ("whole site", "plain"):
                lines = plain_lines(each.page, select(each.page, Boilerplate(), model))
                for name in ["articles"] if each.kind == "articles" else ["texts", f"texts: {each.kind}"]:
                    pairs[name].append(("\n".join(filter(None, lines)), each.truth))
    for name, found in sorted(pairs.items()):
        score = (shingle_f1 if name == "articles" else word_f1)(*zip(*found, strict=True))
        print(f"| {name} | {len(found):,} | {score:.3f} |")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--folds", type=int, help="cross-validate by site, and save nothing")
    folds, examples = parser.parse_args().folds, list(all_examples())
    if folds:
        cross_validate(examples, folds)
    else:
        fit_model([each for each in examples if len(each.labels)]).save(FILE)


if __name__ == "__main__":
    main()
