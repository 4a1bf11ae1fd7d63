import json

import pytest

import pagekin
from pagekin._search.judged_files import read_judgements, read_queries, under_ids_of


@pytest.mark.parametrize(
    "content",
    [
        '<?xml version="1.0"?><topics><!-- <topic number="9"> --><topic number="1" type="x">\n<query>R&amp;D</query>'
        "<description>no</description></topic><topic number='2'><query><![CDATA[a < b]]></query></topic></topics>",
        "<topics><topic><number>1</number><title>R&amp;D</title></topic>"
        '<topic id="2"><title lang="en">a &lt; b</title></topic></topics>',
        "<top>\n<num> Number: 1\n<title>\n<desc> Description:\nR&D\n</top>\n<top><num>2</num><EN-title>a &lt; b</top>",
        "1:R&D\n2:a < b",
        "1 R&D\n2 a < b",
    ],
)
def test_topics_as_the_campaigns_publish_them(tmp_path, content):
    (tmp_path / "topics").write_text(content)
    assert read_queries(tmp_path / "topics") == {"1": "R&D", "2": "a < b"}


def test_a_topic_never_takes_the_title_of_the_next(tmp_path):
    (tmp_path / "topics").write_text("<top><num>1</top><top><num>2<title>two</top>")
    with pytest.raises(pagekin.PagekinError, match="topic 1 needs"):
        read_queries(tmp_path / "topics")


def test_ids_match_by_number_where_they_do_not_as_written(tmp_path):
    (tmp_path / "qrels").write_text("51 1 a 2\n51 2 a 0\n007 0.5 b 1\n8 0 c 1\n08 0 d 1")
    found = under_ids_of(["051", "7", "8", "08"], read_judgements(tmp_path / "qrels"))
    assert found == {"051": {"a": 2}, "7": {"b": 1}, "8": {"c": 1}, "08": {"d": 1}}


def test_a_query_that_is_also_a_document_does_not_find_itself(tmp_path):
    texts = {"1": "red apples grow here", "2": "red apples", "3": "green pears"}
    queries = {"1": texts["1"], "3": "green plums"}  # the second only shares its id with a document
    for name, records in ("corpus", texts), ("queries", queries):
        lines = (json.dumps({"_id": key, "text": text}) for key, text in records.items())
        (tmp_path / name).write_text("\n".join(lines))
    (tmp_path / "qrels").write_text("1\t2\t1\n3\t3\t1")
    pagekin.import_pages(tmp_path / "corpus", workspace=tmp_path / "w")
    found = pagekin.evaluate(
        tmp_path / "queries", qrels=tmp_path / "qrels", workspace=tmp_path / "w", rankers="bm25"
    )
    assert found.scores[0].mrr == 1
