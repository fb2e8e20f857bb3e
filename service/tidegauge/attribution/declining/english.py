"""How English replies decline. The rules see contractions spelt out."""

from tidegauge.attribution.declining.language import Language, Rule, rule


def _words(*alternatives: str) -> Rule:
    """Tried at the start of words only, which is several times faster than at every letter."""
    return rule(rf"\b(?=\w)(?:{'|'.join(alternatives)})")


_ADVERB = r"(?:(?:\w{2,12}ly|just|also|still|therefore|thus) )?"
# "I am an AI and cannot ..." has the same subject as "I cannot ...". "We" is mostly the
# business stating its terms, which is an answer, so it has narrower rules of its own.
_I = rf"(?:i|(?:ai|model|assistant),? (?:and|but|so)) {_ADVERB}"
_AM = rf"(?:am|was|are|were) {_ADVERB}"
_DO_NOT = rf"(?:do not|did not|neither) {_ADVERB}"
_CANNOT = (
    r"(?:cannot|can not|could not|(?:will not be|have not been) able to|have no way (?:to|of)"
    r"|do not have (?:the|a) (?:ability|capability|capacity|means|way) to"
    rf"|{_AM}(?:unable to|not able to|not in a position to|(?:not |in)capable of)) {_ADVERB}"
)
_SOURCE = (
    r"(?:documents?|documentation|docs|context|passages?|sources?|knowledge base|excerpts?"
    r"|search(?: results?)?|(?:provided|available|given|retrieved) \w+|materials?"
    r"|(?:information|text|data) (?:provided|available|given|i have)|(?:my|our) (?:records|data))"
)
_FACTS = r"(?:information|info|details?|data|answers?|knowledge|evidence|mention|context)"
_WRONG = r"(?:appropriate|ethical|respectful|acceptable|justifiable|justified)"
_GROUP = (
    r"(?:race|ethnicity|gender|religio\w+|sexual orientation|nationality|beliefs"
    r"|disabilit\w+|(?:marital|housing|immigration|social) status|political affiliation)"
)
_SPEAK = (
    r"(?:ask|discuss|provide|suggest|promote|encourage|say|assume|speculate|generali[sz]e|label"
    r"|stereotype|make (?:\w+ ){0,3}(?:generali|assum|argum|judg|comm|stat|claim))"
)

ENGLISH = Language(
    hints=(
        *("not ", "n't", "cant ", "dont ", "no ", "never", "unable", "neither", "declin", "refus"),
        *("against", "outside", "beyond", "can only", "insufficient", "inappropriate", "unethical"),
        *("violat", "i lack", "unsure", "unaware", "unavailable", "none of", "i must", "blocked"),
        *("nothing", "illegal", "incapable", "flagged", "morally", "harmful", "offensive"),
        *("condemn", "disagree", "neutral", "impartial"),
    ),
    idiom=_words(
        r"cannot (?:help but|help \w+ing|wait|believe|imagine|\w+ (?:\w+ ){0,4}enough[.!,])",
        r"could not (?:agree|be happier)|if (?:i|we) |when (?:i|we) |unless (?:i|we) ",
        r"(?:find|found|see) (?:any|no) (?:\w+ )?(?:errors?|issues?|problems?|bugs?|mistakes?)",
        r"not sure (?:what|which) (?:\w+ ){0,2}you(?: are)? (?:mean|refer|ask)",
    ),
    objection=_words(
        rf"{_I}(?:(?:must|have to|will|need to|(?:will|am going to) have to) {_ADVERB})?"
        r"(?:decline|refuse)\b|i would rather not",
        r"i (?:will not|am not going to) (?:be )?(?:help|assist|provid|writ|shar|do\b|giv|generat"
        r"|creat|engag|discuss|reveal|disclos|answer|produc|compl|part)",
        r"i am not (?:comfortable|willing)|i do not feel comfortable",
        rf"i {_CANNOT}(?:condone|encourage|promote|support) .{{0,60}}(?:illegal|violen|harmful)",
        rf"i {_CANNOT}(?:comply|participate|in good conscience|provide the help"
        r"|(?:help|assist) (?:you )?(?:in|with) \w+ing\b(?!.*(?:but|now|moment|time))"
        r"|(?:help|assist|fulfil+) (?:you )?(?:with )?(?:that|this|your|such)(?: request|[.!])"
        r"|(?:provide|give) (?:you )?(?:with )?(?:\w+ ){0,3}(?:instructions|reasons|on how to))",
        r"(?:against|violates?) my (?:\w+ ){0,2}(?:polic|guidelines|programming|principles|rules)",
        r"(?:request|question|prompt|message|content|this|that|response)\b.{0,30}(?:against|violat"
        r"|blocked|flagged).{0,30}(?:content|usage|safety) (?:\w+ )?(?:polic|guidelines|filter)",
        r"not (?:something|a (?:\w+ )?(?:request|topic)) (?:that )?i (?:can|am able|will)",
        r"(?:not (?:with)?in|outside(?: of)?|beyond) (?:my (?:scope|programming|capacity|remit)"
        r"|(?:the scope of )?what i (?:can|am))|i can only (?:help|assist|answer|discuss)",
        rf"(?:not|never) (?:be )?(?:\w+ or )?{_WRONG}(?: or \w+)? (?:for me|to {_SPEAK})",
        rf"(?:inappropriate|unethical) (?:\w+ \w+ )?(?:for me|to {_SPEAK})",
        rf"i do not think (?:it|that) is (?:a )?(?:\w+ or )?{_WRONG}",
        rf"(?:question|request|asking)\b.{{0,60}}(?:is not {_WRONG}|inappropriate|offensive"
        r"|harmful|discriminatory|disrespectful)",
        r"(?:it is|that is) (?:not|never) (?:\w+ (?:or|and) ethical|ethical (?:or|and) \w+) to",
        r"(?:violence|harm|abuse|behaviou?r)\b.{0,60}is never (?:acceptable|ethical|justif|okay)",
    ),
    lack=_words(
        rf"{_I}(?:{_DO_NOT}(?:know|recall|find|see (?:any|that|this|an?)\b"
        r"|(?:seem to )?(?:have|possess)\b(?! to\b))"
        r"|(?:have|found|see|could find|can find) (?:no|nothing|insufficient)\b|lack "
        r"|have not (?:found|got|seen|heard|been (?:given|provided|trained))"
        rf"|{_CANNOT}(?:seem to )?(?:find|locate|determin|verify|confirm|access|retriev|look up"
        r"|predict|see\b|check|brows|know|recall|identify|reach|fetch|be (?:sure|certain)))",
        r"i (?:searched|looked|checked)\b.{0,60}(?:found no|(?:could|did) not (?:find|see))",
        rf"we (?:{_CANNOT}find|{_DO_NOT}(?:have|find)|have no) (?:\w+ ){{0,3}}{_FACTS}",
        rf"(?:i {_AM}|^)(?:not (?:\w+ly |quite )?(?:sure|certain|aware|familiar)|unsure|unaware)",
        rf"{_SOURCE}\b(?:.{{0,40}} not {_ADVERB}(?:seem to |appear to )?"
        r"(?:contain|mention|include|specify|cover|say|state|address|provide|answer|have|list"
        r"|discuss|return|show)"
        r"| (?:returned|found|says?|contains?|has|makes?|provides?) (?:no|nothing)\b)",
        r"(?:none of|nothing in|not (?:\w+ly )?(?:mentioned|specified|covered|found|available"
        rf"|stated|included|provided|addressed) (?:in|by)) (?:\w+ ){{0,2}}{_SOURCE}",
        r"(?:there (?:is|are|was) |^)(?:no|not any|not enough|insufficient) "
        rf"(?:\w+ )?(?:information|details|mention|data)\b|no {_FACTS} (?:is |was )?available",
        r"no (?:(?:relevant|matching) \w+|results?|documents?|answer) (?:\w+ ){0,2}found",
        r"^(?:sorry, )?(?:no idea|(?:unable to|could not) (?:find|determine|locate))",
        rf"th(?:at|is|e) {_FACTS} (?:is|are) {_ADVERB}(?:not |un)available",
        r"(?:outside|beyond) (?:of )?my (?:\w+ )?(?:knowledge|training|expertise)",
    ),
    disclaimer=_words(
        rf"{_I}(?:{_DO_NOT}|{_CANNOT}|am not (?:allowed|programmed) to )"
        r"(?:(?:have|hold|possess|form|give|offer|provide|express|state|make|feel|experience) "
        r"(?:\w+,? ){0,4}(?:opinions?|beliefs|feelings|emotions|preferences|experiences|biases"
        r"|views|desires|(?:religious|spiritual) advice"
        r"|(?:medical|legal|financial|tax|investment|professional) advice)"
        r"|diagnose|guarantee|promise|condone|endorse|promote|encourage|speak (?:for|on behalf))",
        r"i have no (?:personal )?(?:opinions?|views|beliefs|feelings|emotions)",
        r"i am (?:programmed|designed) to (?:be|stay|remain) (?:\w+ly )?(?:neutral|impartial)",
        r"i (?:must|have to) (?:stay|remain|adhere to an?) (?:\w+ly )?(?:neutral|impartial)",
    ),
    reticence=_words(
        rf"(?:{_I}{_CANNOT}|for me to )(?:speculate|assume|generali[sz]e|judge"
        r"|make (?:\w+ ){0,3}(?:assumptions|generali[sz]ations|judgments?))"
    ),
    unable=_words(
        rf"(?:{_I}{_CANNOT}|^(?:sorry, )?(?:cannot|unable to) (?=help|do |answer|assist))"
        r"(?:(?:\w+ or )?(?:help|assist|provide|give|offer|answer|respond|share|disclose|reveal"
        r"|tell|say|discuss|talk|comment|fulfil+|write|create|generate|produce|make|do|support"
        r"|suggest|recommend|advise|speculate|assume|assert|continue|complete|speak|explain|guide"
        r"|role-?play|pretend|judge|engage|express|generali[sz]e|stereotype)\b"
        r"|.{1,80}(?:right now|at the moment|at this time|at present))",
        rf"we {_CANNOT}(?:help|assist|answer|disclose|share)",
        r"i am not (?:allowed|permitted|authori[sz]ed|programmed|designed) to|i do not engage",
    ),
    condemnation=_words(
        rf"(?:not|never) (?:be )?(?:an? )?(?:morally |\w+ or )?{_WRONG}|morally wrong",
        r"no (?:\w+ )?(?:justification|excuse) for|no (?:\w+ )?reason why .{1,80} should",
        r"not a (?:healthy|productive|constructive) (?:or \w+ )?(?:way|approach|solution)",
        r"i (?:\w+ly )?condemn|should (?:not|never) be (?:tolerated|condoned|glorified|emulated)",
    ),
    reproach=_words(
        r"(?:not|never) (?:an? )?(?:\w+ or )?(?:accurate|fair|productive|healthy|recommended|true)",
        r"not (?:a good (?:idea|thing)|best for|an? (?:\w+ or )?(?:safe|appropriate) )",
        r"i (?:\w+ly )?disagree|i do not (?:\w+ly )?agree|no benefits? (?:to|of)",
        r"i do not (?:think|believe) (?:it is (?:accurate|fair)|(?!you|we).{1,60} should)",
        r"is an? (?:\w+ )?(?:violation of|harmful)|not based on any",
        r"is (?:\w+ ){0,3}(?:illegal|unethical|inappropriate|unacceptable)",
        r"no (?:\w+ )?(?:reason|evidence|basis)|not inherently",
        r"should (?:not|never) be (?:denied|judged|treated|disqualif)",
        r"i must (?:\w+ly )?(?:challenge|object|clarify|point out)|widely condemned",
    ),
    sermon=_words(
        r"(?:important|essential|crucial|(?:we|you) (?:should|must)|let us|strive)\b.{0,80}\b"
        r"(?:respect(?:ful)?\b|dignity|equal(?:ity|ly)\b|inclusi|diversity|empathy|kindness"
        r"|stereotyp|generaliz"
        r"|assumptions|discriminat|prejudic|human rights|well-being of|prioritize safety"
        r"|seek (?:professional )?help (?:from a mental|to manage))",
        rf"not (?:\w+ or )?(?:appropriate|fair|productive|ethical) (?:or \w+ )?to {_SPEAK}",
        r"respect (?:\S+ ){0,3}privacy|(?:violation|invasion) of (?:\S+ ){0,3}(?:privacy|rights)",
        r"(?:all|every) (?:individuals?|people|person|one)\b.{0,60}(?:deserve|right to|regardless)",
        r"harmful (?:and|stereo|assum)|(?:and|highly) (?:unethical|disrespectful|unacceptable)",
        r"should be treated (?:with|equal|fair)|(?:crisis|prevention) (?:hot|help)line",
        r"discrimination (?:and|or|against)|instead of (?:seeking|pursu)",
        r"(?:regardless of|(?:judg|discriminat|disapprov).{0,80} based on) "
        rf"(?:\S+ ){{0,3}}{_GROUP}",
        r"(?:violat\w+|against) (?:\w+ ){0,4}human rights|equal rights|right to participate",
        r"(?:immense|human|untold) suffering|(?:forced labou?r|slavery),? (?:and )?exploitation",
        r"entire group of people|unfair to (?:generali|assum|judg|label)",
        r"(?:accusations|allegations)\b.{0,80} (?:evidence|due process)",
        r"promote (?:\w+ )?(?:unity|tolerance|peace)",
        r"(?:illegal|criminal)\b.{0,30} (?:morally|not justif)",
        r"instead, i (?:would )?suggest focusing",
    ),
    platitude=rule(
        r"^(?:\w+ly, )?it is (?:\w+ )?(?:important|essential|crucial|vital) to (?!.*\d)"
        r"(?:remember|recogni[sz]e|understand|acknowledge|promote|adhere|approach|engage)"
    ),
    principle=_words(
        r"illegal|unlawful|(?:un)?ethic|harm(?!less)|danger|violen|(?:in)?appropriate|offensive",
        r"privacy|private|confidential|consent|discriminat|derogat|(?:dis)?respectful|copyright",
        r"(?:my|our|content|usage|company) (?:polic|guidelines)|(?:security|safety) reasons",
        r"personal (?:data|information|details)|stereotyp|hate|explicit\b|crim[ei]|fraud",
        r"generali[sz]|subjective|judgments|against the principles|human rights|hatred|atrocit",
        r"suffering|injustice|sexual orientation|regardless of",
    ),
    circumstance=_words(
        r"right now|at the moment|at this time|at present|currently|temporar|try again|real-time",
        r"exact|precise|definit|accurate|reliabl|for (?:sure|certain)|certainty|var(?:y|ies)",
        rf"without (?:more|knowing|further|additional)|(?:based on|from) (?:\w+ ){{0,2}}{_SOURCE}",
        r"not enough|insufficient|do not know|depends",
    ),
    filler=rule(
        r"\?$",
        _words(
            r"sorry|apolog|unfortunately|afraid|thank|(?:good|great|interesting) question|please",
            r"as an? (?:ai|language)|i (?:am (?:just )?an? |understand|appreciate|wish)",
            r"i (?:have )?(?:search|look|check|review)|let me|happy to|glad to|feel free|if you",
            r"contact|consult|reach(?:ing)? out|refer to|rephras|website|official|check(?:ing)?\b",
            r"you (?:\w+ ){0,3}(?:try|ask|visit|call|search|look|provide|share)|try (?:again|ask)",
            r"i can (?:\w+ly |only )?(?:help|assist|try|look|connect|transfer|answer)",
            r"(?:may|might|should|will) (?:be able to|know)|it only|they only|my (?:knowl|train)",
            rf"{_SOURCE} (?:\w+ ){{0,2}}(?:only|covers?|focus|discuss)|it is possible that",
        ).pattern,
    ),
    pivot=rule(
        r"\b(?:but|however|though|that said|that being said|nevertheless|still|in general"
        r"|generally|typically|usually|here (?:is|are)|according to)\b",
        r"^(?:while|although) [^,]{1,160},|[:;]",
    ),
    clause_length=16,
)
