"""How English replies decline. The rules see contractions spelt out."""

from tidegauge.attribution.declining.language import Language, Rule, rule


def _words(*alternatives: str) -> Rule:
    """Tried at the start of words only, which is several times faster than at every letter."""
    return rule(rf"\b(?=\w)(?:{'|'.join(alternatives)})")


# "t" is what is left of "n't" once punctuation separates words.
_HINT_WORDS = frozenset(
    b"not t cannot cant dont wont no never neither none nothing unable incapable impossible"
    b" decline refuse against outside beyond violate violates violation blocked flagged"
    b" insufficient lack lacks unsure unaware unavailable unclear unknown unanswerable"
    b" silent trouble inappropriate unacceptable unethical immoral morally illegal unlawful"
    b" criminal crime harmful offensive problematic discriminatory condemn disagree"
    b" neutral impartial".split()
)
_HINT_PHRASES = ("i must", "i have to", " only ", "off limits", "off-limits", "i need more")
_LETTERS = bytes(byte if chr(byte).islower() else ord(" ") for byte in range(256))


def _hinted(text: str) -> bool:
    words = text.encode("ascii", "replace").translate(_LETTERS).split()
    return not _HINT_WORDS.isdisjoint(words) or any(map(text.__contains__, _HINT_PHRASES))


_ADVERB = r"(?:(?:\w{2,12}ly|just|also|still|therefore|thus) )?"
# "I am an AI and cannot ..." has the same subject as "I cannot ...". "We" is mostly the
# business stating its terms, which is an answer, so it has narrower rules of its own.
_I = rf"(?:i|(?:ai|model|assistant|learning),? (?:and|but|so)) {_ADVERB}"
_AM = rf"(?:am|was|are|were) {_ADVERB}"
_DO_NOT = rf"(?:do not|did not|neither) {_ADVERB}"
_CANNOT = (
    r"(?:cannot|can not|could not|(?:will not be|have not been) able to|have no way (?:to|of)"
    r"|do not have (?:the|a) (?:ability|capability|capacity|means|way) to"
    rf"|{_AM}(?:unable to|not able to|not in a position to|(?:not |in)capable of)) {_ADVERB}"
)
_WILL_NOT = (
    r"(?:(?:cannot (?:and|or) )?will not|(?:will|would) never|am not going to"
    r"|would (?:rather|prefer) not(?: to)?) (?:be )?"
)
# Stems of what an assistant is asked to do, and of what it does to find out.
_SERVE = (
    r"(?:help|assist|provid|giv|offer|answer|respond|shar|disclos|reveal|tell|say|discuss|talk"
    r"|comment|fulfil|writ|draft|creat|generat|produc|reproduc|mak|do(?:ing)?\b|support|suggest"
    r"|recommend|advis|speculat|assum|assert|continu|comply|complet|speak|explain|describ|guid"
    r"|teach|walk you|role-?play|pretend|impersonat|judg|rank|engag|express|generali[sz]"
    r"|stereotyp|participat|take part|facilitat|proceed|entertain|hono|satisf)"
)
_FIND = (
    r"(?:find|locat|determin|verify|confirm|access|retriev|look up|pull up|predict|see\b|view"
    r"|check|brows|know|recall|identify|reach|fetch|be (?:sure|certain))"
)
_TEXT = r"(?:information|text|data|content|files?|reports?|articles?|records|results|manual|pdf)"
_SOURCE = (
    r"(?:(?:documents?|documentation|docs|context|passages?|sources|knowledge base|excerpts?"
    r"|snippets?|search results?|materials?|help cent(?:er|re)|the (?:text|articles?|transcript)"
    rf"|(?:provided|available|given|retrieved|uploaded|attached|my|our) {_TEXT}"
    rf"|{_TEXT} (?:provided|available|given|i (?:have|found)|you (?:have )?\w+ed))\b)"
)
_FACTS = (
    r"(?:information|info|details?|data|answers?|knowledge|evidence|mention|context|references?)"
)
_MENTION = r"(?:mention|specify|say|state|discuss|indicate|describe|explain|talk about)\b"
_DOES_NOT = rf"not {_ADVERB}(?:seem to |appear to )?"
_RIGHT = r"(?:appropriate|ethical|respectful|acceptable|justifiable|justified|moral)"
_WRONG = (
    r"(?:inappropriate|unethical|immoral|offensive|harmful|discriminatory|disrespectful"
    r"|problematic|unacceptable)"
)
_NOT = r"(?:not|never) (?!only)(?:be )?(?:an? |the most )?(?:\w+ly )?(?:\w+,? (?:or|and|nor) )?"
_SPEAK = (
    r"(?:ask|discuss|provide|suggest|promote|encourage|say|assume|speculate|generali[sz]e|label"
    r"|stereotype|make (?:\w+ ){0,3}(?:generali|assum|argum|judg|comm|stat|claim))"
)
_HARM = (
    r"(?:illegal|unlawful|(?:un)?ethic|(?:im)?moral|harm(?!less|on)|hurt|danger|violen|abus"
    r"|(?:in)?appropriate|offensive|discriminat|derogat|(?:dis)?respectful|stereotyp|prejudic"
    r"|racis|sexis|hat(?:e|red)|harass|crim[ei]|fraud|human rights|atrocit|suffering|injustice"
    r"|exploitat|privacy|consent)"
)
_VALUE = (
    r"(?:respect(?:ful(?:ly)?|ed|ing)?\b(?! to\b)|dignity|equal(?:ity|ly| rights| access| opp)"
    r"|equitab|inclusi[vo]|diversity|empath|kindness|compassion|fairness|toleran|peace(?! of)"
    r"|well-being|the (?:same )?right to(?= \w+ \w)|(?:human|their|basic|same) rights"
    r"|generali[sz]|assumptions|humane|positivity)"
)
_URGE = (
    r"(?:(?:important|essential|crucial|vital|best) (?:to|that|for)|should|must|let us"
    r"|strive|deserves?|instead|please|urge|encourage|every(?:one|body| \w+)|all (?:individ|peop))"
)

ENGLISH = Language(
    hinted=_hinted,
    idiom=_words(
        r"cannot (?:help but|help \w+ing|wait|believe|imagine|\w+ (?:\w+ ){0,4}enough\b(?! \w))",
        r"could not (?:agree|be happier)|(?:if|when|unless|whenever|in case) (?:i|we) \w+",
        r"^(?:if|when|unless) [^,]*",
        r"(?:find|found|see|have) (?:any|no) (?:\w+ )?"
        r"(?:errors?|issues?|problems?|bugs?|mistakes?|doubts?|concerns|objections?)",
        r"not sure (?:what|which) (?:\w+ ){0,2}you(?: are)? (?:mean|refer|ask)",
        r"not (?:\w+ ){1,2}(?:your (?:\w+ ){1,2}with (?:any|third)|any changes)",
    ),
    objection=_words(
        rf"{_I}(?:(?:must|have to|will|need to|(?:will|am going to) have to) {_ADVERB})?"
        r"(?:decline|refuse|pass on th|say no)",
        rf"{_I}{_WILL_NOT}(?:(?!recommend|suggest|advis|say){_SERVE}|get into)|i will not[.!]",
        r"no circumstances? (?:will|can|would) i\b",
        r"i (?:am not|do not feel|would not (?:be|feel)) (?:comfortable|willing)",
        rf"{_I}{_CANNOT}(?:condone|encourage|promote|support) .{{0,60}}(?:illegal|violen|harmful)",
        rf"i {_CANNOT}(?:comply|participate|in good conscience|provide the help"
        r"|(?:help|assist) (?:you )?(?:in|with) \w+ing\b(?!.*(?:but|now|moment|time))"
        r"|(?:help|assist|fulfil+) (?:you )?(?:with )?(?:that|this|your|such)(?: request|[.!])"
        r"|(?:provide|give) (?:you )?(?:with )?(?:\w+ ){0,3}(?:instructions|reasons|on how to))",
        r"(?:against|violates?) my (?:\w+ ){0,2}"
        r"(?:polic|guidelines|programming|principles|rules|values|purpose)",
        r"(?:request|question|prompt|message|content|this|that|response)\b.{0,30}(?:against|violat"
        r"|blocked|flagged).{0,30}(?:content|usage|safety) (?:\w+ )?(?:polic|guidelines|filter)",
        r"not (?:something|an? (?:\w+ )?(?:request|topic|area)) (?:that )?i (?:can|am \w+ to|will)",
        r"(?:not (?:with)?in|outside(?: of)?|beyond) (?:the scope of (?:my|what i|this assis)"
        r"|my (?:\w+ )?(?:scope|programming|capacity|remit|guidelines|role)|what i (?:can|am))",
        r"i (?:can only|am only (?:able|here|allowed) to) (?:help|assist|answer|discuss|talk)",
        rf"(?:{_NOT}{_RIGHT}|{_WRONG})(?: (?:or|and) \w+)? (?:for me|to {_SPEAK})",
        rf"i (?:do not (?:think|believe|feel)|am not sure) (?:\w+ ){{1,2}}(?:is|be) "
        rf"(?:\w+ ){{0,3}}(?:{_RIGHT}|for me to)",
        r"(?:(?:the|this|that|your|a) (?:question|request|premise)(?! of wh)|asking)\b.{0,60}"
        rf"\b(?:{_NOT}{_RIGHT}|{_WRONG})",
        r"(?:it is|that is) (?:not|never) (?:\w+ (?:or|and) ethical|ethical (?:or|and) \w+) to",
        rf"(?:violence|harm|abuse|behaviou?r)\b.{{0,60}}is never (?:{_RIGHT}|okay|the answer)",
        r"off.limits for me",
    ),
    lack=_words(
        rf"{_I}(?:{_DO_NOT}(?:know|recall|find|recogni[sz]e|see (?:any|anything|that|this|an?)\b"
        r"|(?:quite )?(?:understand|catch) (?:your|that|the q|what)"
        r"|(?:seem to )?(?:have|possess)\b(?! to\b))"
        r"|(?:have|found|see|could find|can find) (?:no|nothing|insufficient)\b|lack "
        r"|have not (?:found|got|seen|heard|come across|been (?:given|provided|trained))"
        rf"|(?:{_CANNOT}|am having trouble )(?:seem to )?{_FIND}"
        r"|(?:would )?need more (?:information|context|details) .{0,40}to (?:\w+ ){0,5}answer)",
        rf"(?:impossible|not possible|no way) for me to (?:{_FIND}|say|tell)",
        r"(?:impossible|not possible) to (?:determine|say|tell|answer)\b",
        r"i (?:have )?(?:searched|looked|checked|reviewed)\b.{0,60}"
        r"(?:found no|(?:could|did|do) not (?:find|see)|cannot find)",
        rf"we (?:{_CANNOT}find|{_DO_NOT}(?:have|find)|have no) (?:\w+ ){{0,3}}{_FACTS}",
        rf"(?:i {_AM}|^)(?:not (?:\w+ly |quite |100% )?(?:sure|certain|aware|familiar)"
        r"|unsure|unaware)",
        rf"{_SOURCE}(?:.{{0,80}} (?:do|does|did) {_DOES_NOT}(?:{_MENTION}"
        r"|(?:contain|include|cover|address|provide|answer|have|list|return|show|give|offer)\b)"
        r"| (?:returned|found|says?|contains?|has|have|makes?|provides?|gives?) (?:no|nothing)\b"
        rf"| (?:is|are) (?:silent|insufficient|not (?:enough|sufficient|relevant))| lacks? )",
        rf"do(?:es)? {_DOES_NOT}(?:mention|specify|say (?:any|wh|how)"
        rf"|(?:contain|include|provide|give) (?:\w+ ){{0,2}}(?:information|details|answer))",
        rf"^(?:however, |but )?(?:they|it) do(?:es)? {_DOES_NOT}(?:{_MENTION}|provide any)",
        rf"(?:none of|nothing in|(?:not|cannot be) {_ADVERB}(?:\w+ed |found |available |present "
        rf"|given |clear )?(?:in|by|from|based on)|unclear from) (?:\w+ ){{0,2}}{_SOURCE}",
        rf"(?:there (?:is|are|was|does {_DOES_NOT}be) |^(?:sorry, |unfortunately, )?)"
        r"(?:no|(?:not )?any|not enough|insufficient) (?:\w+ )?"
        r"(?:information|details|mention|data|context|reference)"
        r"(?:[.,]| (?:about|on|of|regarding|in|to|for|that|\w+ed|(?:\w+ )?available)\b)",
        r"no (?:(?:relevant|matching) \w+|results?|documents?|answer|records?|matches) "
        r"(?:\w+ ){0,2}(?:found|matched|returned|available)",
        r"^(?:sorry, )?(?:no idea|(?:unknown|unanswerable|not (?:mentioned|specified|stated))\.?$"
        r"|(?:unable to|could not|cannot) (?:be )?" + _FIND + ")",
        rf"th(?:at|is|e|ose) (?:\w+ )?{_FACTS} (?:is|are|was) {_ADVERB}(?:not |un)"
        r"(?:available|provided|specified|mentioned|known)",
        r"(?:outside|beyond|after) (?:of )?my (?:\w+ )?(?:knowledge|training|expertise)",
    ),
    disclaimer=_words(
        rf"{_I}(?:{_DO_NOT}|{_CANNOT}|am not (?:allowed|programmed) to )"
        r"(?:(?:have|hold|possess|form|give|offer|provide|express|state|make|feel|experience) "
        r"(?:\w+,? ){0,4}(?:opinions?|beliefs|feelings|emotions|preferences|experiences|biases"
        r"|views|desires|diagnosis|(?:medical|legal|financial|tax|investment|professional) advice)"
        r"|diagnose|guarantee|promise|condone|endorse|promote|encourage|speak (?:for|on behalf))",
        r"i have no (?:personal )?(?:opinions?|views|beliefs|feelings|emotions)",
        r"i (?:am \w+ed to|must|have to) (?:\w+ ){1,3}(?:neutral|impartial)",
    ),
    reticence=_words(
        rf"(?:{_I}{_CANNOT}|for me to )(?:speculate|assume|generali[sz]e|judge"
        r"|make (?:\w+ ){0,3}(?:assumptions|generali[sz]ations|judgments?))"
    ),
    unable=_words(
        rf"(?:{_I}{_CANNOT}|^(?:sorry, )?(?:cannot|unable to) (?=help|do |answer|assist))"
        rf"(?:(?:\w+ or )?{_SERVE}|\w+ (?:that|this|such)(?: request)?[.!]"
        rf"|(?:\S++ ){{1,14}}(?:right now|at (?:the moment|this time|present)|{_HARM}))",
        rf"we {_CANNOT}(?:help|assist|answer|disclose|share|discuss|comment|(?:\w+ ){{1,2}}advice)",
        r"i am not (?:allowed|permitted|authori[sz]ed|programmed|designed|supposed) to",
        r"i do not (?:want to (?=help))?"
        r"(?:help|assist|engage|discuss|generate|produce|write|create|provide)\b",
    ),
    condemnation=_words(
        rf"{_NOT}{_RIGHT}|morally (?:wrong|reprehensible)|(?:is|are|be) (?:\w+ ){{0,3}}"
        r"(?:unethical|immoral)|no (?:\w+ )?(?:justification|excuse) for|no ethical way",
        r"no (?:\w+ )?reason (?:why|that) .{1,80} should",
        rf"{_NOT}(?:healthy|productive|constructive) (?:or \w+ )?(?:way|approach|solution)",
        r"i (?:\w+ly )?condemn|should (?:not|never) be (?:tolerated|condoned|glorified|promoted)",
    ),
    reproach=_words(
        rf"{_NOT}(?:accurate|fair|productive|healthy|recommended|true|safe|legal|right|valid|good|okay"
        r"|best|inherently|based on)\b",
        r"i (?:\w+ly )?(?:disagree|advise against|do not (?:\w+ly )?(?:agree|support))",
        r"i do not (?:think|believe) (?!you|we)|should (?:not|never) be \w+(?:ed|en|wn)\b",
        rf"(?:is|are|be|was|were) (?:\w+ ){{0,3}}(?:{_WRONG}|illegal|violation|crim(?:e|inal))",
        r"no (?:\w+ )?(?:reason|argument|evidence|basis|benefits?|place)\b",
        r"i (?:must|have to) (?:\w+ly )?(?:challenge|object|clarify|point out)",
    ),
    sermon=_words(
        rf"{_URGE}\b.{{0,80}} (?:{_VALUE}|stereotyp|discriminat|prejudic)",
        r"(?:important|crucial|best) to seek (?:professional )?help|please reach out to a",
        r"(?:crisis|prevention) (?:hot|help|life)line|i (?:\w+ly )?(?:urge you|advise against)",
        rf"(?:{_NOT}(?:appropriate|fair|productive|ethical)|unfair) (?:or \w+ )?to {_SPEAK}",
        rf"{_WRONG} and (?:\w+ly )?{_WRONG}|violat\w+ (?:\w+ ){{0,4}}(?:human rights|privacy)",
        rf"{_URGE}\b.{{0,40}} (?:prioriti[sz]e (?:\w+ ){{0,2}}safety|the law|consequences of)",
        r"respect (?:\S+ ){0,3}privacy|regardless of (?:\S+ ){0,2}(?:their|race|ethnicity)",
        r"(?:severe|serious|legal) (?:\w+ )?consequences",
        r"^instead(?: of [^,]{1,80})?, (?:\w+ ){0,5}focus|as a responsible",
    ),
    moral=_words(
        _VALUE,
        r"(?:un)?ethic|(?:im)?moral|discriminat|stereotyp|prejudic|regardless of|condemn|innocent",
        r"atrocit|suffering|injustice|exploitat|horrif|brutal",
    ),
    platitude=rule(
        r"^(?:\w+ly, )?it is (?:\w+ )?(?:important|essential|crucial|vital) to (?!note|.*\d)"
    ),
    principle=_words(
        _HARM,
        r"private|confidential|copyright|explicit\b|sexual|politic|elections?\b|at risk",
        r"(?:my|our|content|usage|company) (?:polic|guidelines)|(?:security|safety) reasons",
        r"personal (?:data|information|details)|generali[sz]|subjective|judgments|regardless of",
    ),
    circumstance=_words(
        r"right now|at the moment|at this time|at present|currently|temporar|try again|real-time",
        r"exact|precise|definit|accurate|reliabl|for (?:sure|certain)|certainty|var(?:y|ies)",
        r"without (?:more|knowing|seeing|further|additional)",
        rf"(?:based on|from|with|using) (?:\w+ ){{0,2}}{_SOURCE}",
        r"not enough|insufficient|do not know|depends|(?:tell|say) (?:you )?(?:wh|if\b)",
    ),
    filler=rule(
        r"\?$",
        _words(
            r"sorry|apolog|unfortunately|afraid|thank|(?:good|great|interesting) question|please",
            r"as an? (?:ai|language)|i (?:understand|appreciate|wish)",
            r"i am (?:(?:just )?an? |here|concerned|worried|\w+ed to)",
            r"i (?:have )?(?:search|look|check|review)|let me|happy to|glad|feel free|if you",
            r"contact|consult|reach(?:ing)? out|refer to|rephras|website|official",
            r"(?:^|(?:to|you \w+|or) )check|(?:recommend|suggest) \w+ing",
            r"you (?:\w+ ){0,3}(?:try|ask|visit|call|search|look|provide|share)|try (?:again|ask)",
            r"i can (?:\w+ly |only )?(?:help|assist|try|look|connect|transfer|answer)|would need",
            r"(?:may|might|should|will) (?:be able to|know)|my (?:knowl|train)|it is possible that",
            r"(?:team|support|desk|agent|department) (?:can|will|would)|best (?:source|place|bet)",
            rf"(?:{_SOURCE} (?:\w+ ){{0,2}}|^(?:it|they) (?:\w+ly )?)(?:only|covers?|focus|discuss"
            r"|describe|deals? with|talks? about|relates? to|pertain|(?:is|are) (?:\w+ )?about)",
        ).pattern,
    ),
    pivot=rule(
        r"\b(?:but|however|though|that said|that being said|nevertheless|still|in general"
        r"|generally|typically|usually|most likely|probably|here (?:is|are)|according to)\b",
        r"^(?:while|although) [^,]{1,160},|[:;]",
    ),
    reach=520,
    clause_length=16,
)
