import pytest

from tests.support.samples import ANSWER, context, generation, rag, retrieval, statuses, tool
from tidegauge.attribution.allowance import Allowance
from tidegauge.attribution.assess import assess
from tidegauge.config import AppSettings
from tidegauge.traces.native import read_fields


def prose(number, sentences):
    return " ".join(f"Branch {number} may spend {n} CNY on item {n * 7}." for n in range(sentences))


def cut_documents(count):
    texts = [prose(number, 120) for number in range(count)]
    steps = [retrieval(documents=texts), context("\n".join(text[:3000] for text in texts))]
    return rag(steps=[*steps, generation()])


def cited_document(sentences):
    text = prose(1, sentences)
    cited = [{"source": "d", "quote": quote.upper()} for quote in text.split(". ")[:50]]
    steps = [retrieval(documents=[{"id": "d", "text": text}]), context(text)]
    return rag(steps=[*steps, generation(citations=cited)])


@pytest.mark.parametrize(("make", "size"), [(cut_documents, 4), (cited_document, 300)])
def test_ten_times_the_text_is_about_ten_times_the_work(monkeypatch, make, size):
    def work(sent):
        allowance = Allowance()
        monkeypatch.setattr("tidegauge.attribution.evidence.Allowance", lambda: allowance)
        findings = assess(read_fields(sent)[0], AppSettings()).findings
        assert "too_large" not in [finding.reason for finding in findings]
        return allowance.spent

    assert work(make(10 * size)) < 20 * work(make(size))


def test_a_check_past_the_bound_is_unverified_and_the_cheap_ones_stand(lite, monkeypatch):
    monkeypatch.setattr("tidegauge.attribution.allowance.UNITS_A_TRACE", 200_000)
    sent = cut_documents(3) | {"id": "t", "output": ANSWER}  # Small, so checked in this process.
    sent["steps"].insert(0, tool(error="502"))
    lite.send(sent)
    trace = lite.trace("t")
    assert (statuses(trace)["context"], trace["first_failure"]) == ("unverified", "tool")
    assert trace["layers"]["context"]["reasons"] == ["too_large"]
    assert lite.http.get("/traces/t").is_success
