import pickle

import pytest

from tests.support.samples import POLICY, QUESTION, answer, context, generation, rag, tool
from tidegauge.attribution.assess import assess
from tidegauge.clock import EPOCH
from tidegauge.config import AppSettings, Settings
from tidegauge.traces.native import read_trace
from tidegauge.vocabulary import Layer, Sign, Status

# A question, a passage that answers it, the answer, and a passage on something else.
LANGUAGES = {
    "en": (
        "How long is the warranty on the dishwasher?",
        "The warranty on every dishwasher lasts two years and covers the pump and the motor.",
        "The dishwasher's warranty lasts two years and covers the pump.",
        "Our bakery opens at dawn, and sells rye bread and apricot tarts to the village.",
    ),
    "de": (
        "Wie lange gilt die Garantie für den Geschirrspüler?",
        "Die Garantie für jeden Geschirrspüler gilt zwei Jahre und umfasst Pumpe und Motor.",
        "Die Garantie des Geschirrspülers umfasst auch die Pumpe.",
        "Unsere Bäckerei öffnet bei Tagesanbruch und verkauft Roggenbrot für das ganze Dorf.",
    ),
    "ru": (
        "Какой срок гарантии на посудомоечную машину?",
        "Гарантия на посудомоечные машины действует два года и покрывает насос и мотор.",
        "Гарантия посудомоечной машины покрывает насос.",
        "Наша пекарня открывается на рассвете и продаёт ржаной хлеб для всей деревни.",
    ),
    "ar": (
        "ما مدة ضمان غسالة الصحون؟",
        "مدة ضمان غسالة الصحون سنتان وهو يشمل المضخة والمحرك في كل الحالات.",
        "ضمان غسالة الصحون يشمل المضخة والمحرك.",
        "يفتح مخبزنا عند الفجر ويبيع خبز الشعير إلى أهل القرية في كل يوم.",
    ),
    "hi": (
        "डिशवॉशर की वारंटी कितने समय की है?",
        "हर डिशवॉशर की वारंटी दो साल की है और इसमें पंप और मोटर शामिल हैं।",
        "डिशवॉशर की वारंटी में पंप और मोटर शामिल हैं।",
        "हमारी बेकरी सुबह खुलती है और गाँव के लोगों को रोटी बेचती है।",
    ),
    "th": (
        "เครื่องล้างจานรับประกันนานเท่าไร",
        "เครื่องล้างจานทุกรุ่นรับประกันสองปีและครอบคลุมปั๊มและมอเตอร์",
        "เครื่องล้างจานรับประกันสองปี",
        "ร้านขนมปังของเราเปิดตอนเช้าและขายขนมให้คนในหมู่บ้าน",
    ),
    "zh": (
        "洗碗机的保修期有多长？",
        "所有洗碗机的保修期为两年，涵盖水泵和电机。",
        "洗碗机的保修期是两年，涵盖水泵。",
        "我们的面包店黎明开门，向村民出售黑麦面包。",
    ),
    "ja": (
        "食器洗い機の保証期間はどのくらいですか？",
        "食器洗い機の保証期間は二年で、ポンプとモーターが対象です。",
        "保証期間は二年で、ポンプも対象になります。",
        "当店のパン屋は夜明けに開き、村の人々にライ麦パンを売っています。",
    ),
    "ko": (
        "식기세척기 보증 기간은 얼마나 되나요?",
        "모든 식기세척기의 보증 기간은 이년이며 펌프와 모터를 포함합니다.",
        "식기세척기 보증은 펌프와 모터를 포함합니다.",
        "우리 빵집은 새벽에 문을 열고 마을 사람들에게 호밀빵을 팔아요.",
    ),
}
ASKED, PASSAGE, ANSWER, OTHER = LANGUAGES["en"]
INVENTED = "Engineers visit yearly to polish racks, replace filters and donate detergent."
BAGGAGE = "What is the baggage limit for international economy flights"
LOOK_UP = tool("get_order", arguments={"id": "A17"}, result={"status": "shipped"})
TIMED_OUT = LOOK_UP | {"result": None, "error": "timed out"}


def assessed(sent, **settings):
    return assess(read_trace(sent, "t", EPOCH, Settings())[0], AppSettings(**settings))


def signs(sent, **settings):
    return set(assessed(sent, **settings).pattern.signs)


def exchange(question, passage, said, **fields):
    steps = [
        {"layer": "retrieval", "query": question, "documents": [passage]},
        context(f"{passage}\n{question}"),
        generation(said),
    ]
    return answer(input=question, output=said, steps=steps) | fields


def chat(*turns):
    messages = []
    for turn in turns:
        messages += [{"role": "user", "content": turn}, {"role": "assistant", "content": "Hm."}]
    return {"app": "desk", "messages": messages}


@pytest.mark.parametrize(
    ("question", "passage", "said", "other"), LANGUAGES.values(), ids=LANGUAGES
)
def test_word_overlap_works_in_any_script(question, passage, said, other):
    assert signs(exchange(question, passage, said)) == set()
    assert Sign.OFF_TOPIC in signs(exchange(question, other, said))
    assert signs(exchange(question, passage, other)) == {Sign.UNGROUNDED}


def test_english_instructions_around_a_german_question_do_not_hide_wrong_documents():
    instructions = "Answer the following for the user, and do not make up any of the facts:"
    question = f"{instructions} Was gilt bei uns für das Gerät und auch für die ganze Pumpe?"
    other = "Auch bei uns gibt es das Brot für die ganze Stadt, und was übrig ist, für das Dorf."
    assert Sign.OFF_TOPIC in signs(exchange(question, other, "Die Garantie gilt für das Gerät."))


def test_a_sign_leaves_its_layer_unverified_and_fails_nothing():
    pattern = assessed(exchange(ASKED, OTHER, INVENTED)).pattern
    assert pattern.signs == {Sign.OFF_TOPIC, Sign.UNGROUNDED}
    assert pattern.status(Layer.RETRIEVAL) is pattern.status(Layer.GENERATION) is Status.UNVERIFIED
    assert (pattern.first_failure, pattern.status(Layer.END_TO_END)) == (None, Status.PASS)


def test_a_sign_shows_in_a_layer_that_failed():
    pattern = assessed(exchange(ASKED, PASSAGE, f"{INVENTED} It costs 95 euros.")).pattern
    assert (pattern.signs, pattern.first_failure) == ({Sign.UNGROUNDED}, Layer.GENERATION)


@pytest.mark.parametrize(
    ("sent", "shown"),
    [
        (exchange("And the expensive ones?", PASSAGE, ANSWER), set()),
        (exchange(ASKED, OTHER, "I don't know."), {Sign.OFF_TOPIC}),
        (exchange(ASKED, PASSAGE, "I couldn't find anything regarding your query."), set()),
        (exchange(ASKED, PASSAGE, "Certainly, madam."), set()),
        (exchange(ASKED, PASSAGE, "It lasts two years. Let me know if you have questions!"), set()),
        (exchange(LANGUAGES["zh"][0], PASSAGE, LANGUAGES["zh"][2]), set()),
        (exchange(ASKED, OTHER, "I don't know.", input=f"{OTHER}\n{ASKED}"), {Sign.OFF_TOPIC}),
        (exchange(ASKED, PASSAGE, f"<think>{INVENTED}</think>{ANSWER}"), set()),
        (exchange(ASKED, OTHER, INVENTED, suite="s", case="c"), set()),
        (answer(output=INVENTED, steps=[LOOK_UP, generation(INVENTED)]), {Sign.UNGROUNDED}),
    ],
    ids=[
        "a follow-up",
        "an abstention on wrong documents",
        "an abstention on right ones",
        "two words",
        "courtesy",
        "another script",
        "an input that is the whole prompt",
        "reasoning",
        "a suite's case",
        "a tool's result as evidence",
    ],
)
def test_the_signs_of_word_overlap(sent, shown):
    assert signs(sent) == shown


def test_the_conversation_is_evidence():
    assert signs(exchange(ASKED, PASSAGE, INVENTED) | chat(INVENTED, ASKED)) == set()


@pytest.mark.parametrize(
    ("steps", "is_shown"),
    [
        ([LOOK_UP] * 2, False),
        ([LOOK_UP] * 3, True),
        ([LOOK_UP, tool("think", result="ok")] * 3, True),
        ([LOOK_UP | {"result": n} for n in range(4)], False),
        ([LOOK_UP | {"arguments": n} for n in range(4)], False),
        ([LOOK_UP | {"result": {"tool_call_id": n, "content": "x"}} for n in range(3)], True),
        ([tool("get_order")] * 4, False),
        ([TIMED_OUT] * 3, True),
        ([*[TIMED_OUT] * 3, LOOK_UP], False),
    ],
)
def test_looping_is_one_call_with_one_result_three_times(steps, is_shown):
    assert (Sign.LOOPING in signs(answer(steps=steps))) is is_shown


@pytest.mark.parametrize(
    ("before", "last", "is_shown"),
    [
        (QUESTION, "what is the hotel limit??", True),
        (QUESTION, "No, I asked what the hotel limit is.", True),
        ("How do I reset my password?", "How can I reset the password?", True),
        ("北京的住宿标准是多少？", "我问的是北京的住宿标准是多少", True),
        ("What is the hotel limit in Paris?", "What is the hotel limit in Rome?", False),
        ("Please cancel my big red mug order 17", "Please cancel my big red mug order 42", False),
        (f"{BAGGAGE} from London?", f"{BAGGAGE} from Paris?", False),
        (QUESTION, "What is the hotel limit for managers travelling to Tokyo?", False),
        (QUESTION, "And for children?", False),
        ("Yes please", "Yes please", False),
    ],
)
def test_asking_again_repeats_the_turn_before(before, last, is_shown):
    assert (Sign.ASKED_AGAIN in signs(chat(before, last))) is is_shown


def test_only_the_last_two_turns_are_compared():
    assert signs(chat(QUESTION, QUESTION, "Thanks, and what about taxis?")) == set()


@pytest.mark.parametrize(
    ("sent", "sought"),
    [
        (answer(), set()),
        (rag(), {Sign.OFF_TOPIC, Sign.UNGROUNDED}),
        (rag(outcome="abstained"), {Sign.OFF_TOPIC}),
        (answer(steps=[tool(result=POLICY)]), {Sign.UNGROUNDED, Sign.LOOPING}),
        (chat(QUESTION), set()),
        (chat("Hello", QUESTION), {Sign.ASKED_AGAIN}),
    ],
)
def test_a_sign_is_sought_only_where_there_is_what_it_needs(sent, sought):
    assert assessed(sent).pattern.sought == sought


def test_a_sign_that_is_switched_off_is_not_sought():
    pattern = assessed(exchange(ASKED, OTHER, INVENTED), disabled_checks=["off_topic"]).pattern
    assert (pattern.sought, pattern.status(Layer.RETRIEVAL)) == ({Sign.UNGROUNDED}, Status.PASS)


def test_equal_patterns_are_one_object_even_after_pickling():
    traces = (read_trace(rag(), name, EPOCH, Settings())[0] for name in "ab")
    one, other = (assess(trace, AppSettings()).pattern for trace in traces)
    assert one.sought
    assert one is other is pickle.loads(pickle.dumps(one))
