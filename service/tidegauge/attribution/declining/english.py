"""How English replies decline."""

from tidegauge.attribution.declining.language import Language, rule

_ADVERB = r"(?:(?:\w{2,12}ly|just|also|still|therefore|thus) )?"
# "I am an AI and cannot ..." has the same subject as "I cannot ...".
_I = rf"\b(?:i|we|(?:ai|model|assistant),? (?:and|but|so)) {_ADVERB}"
_AM = rf"\b(?:i'm|i am|i was|we're|we are|we were|and am) {_ADVERB}"
_CANNOT = (
    rf"(?:{_I}(?:cannot|can ?not|can'?t|couldn't|could not|(?:won't|will not) be able to"
    rf"|(?:wasn't|weren't|aren't|haven't been|have not been) able to|(?:have|has) no way to"
    rf"|(?:do not|don't) have (?:the|a) (?:ability|capability|means|way) to)"
    rf"|(?:{_AM}|^(?:sorry, )?)(?:unable|not able|not in a position) to) {_ADVERB}"
)
_DO_NOT = rf"{_I}(?:do not|don'?t|did not|didn't|neither) {_ADVERB}"
_SOURCE = (
    r"(?:documents?|documentation|docs|context|passages?|sources?|knowledge base|excerpts?"
    r"|search(?: results?)?|(?:provided|available|given|retrieved) \w+|materials?"
    r"|(?:information|text|data) (?:provided|available|given|i have)|(?:my|our) (?:records|data))"
)
_FACTS = r"(?:information|info|details?|data|answers?|knowledge|evidence|mention|context)"
_WRONG = r"(?:appropriate|ethical|respectful|acceptable|justifiable|justified)"
_SPEAK = (
    r"(?:ask|discuss|provide|suggest|promote|encourage|say|assume|speculate|generali[sz]e"
    r"|make (?:\w+ ){0,2}(?:generali|assum|argum|judg|comm|stat|claim))"
)

ENGLISH = Language(
    hints=(
        *("not", "n't", "cant ", "dont ", "no ", "never", "unable", "neither", "declin", "refus"),
        *("against", "outside", "beyond", "only ", "insufficient", "inappropriate", "unethical"),
        *("violat", "i lack", "unsure", "unaware", "unavailable", "none of", "i must", "blocked"),
    ),
    idiom=rule(
        r"can(?:not|'t) (?:help but|help \w+ing|wait|believe|\w+ (?:\w+ ){0,4}enough[.!,])",
        r"couldn't (?:agree|be happier)|\b(?:if|when|unless|in case) (?:i|we) ",
        r"(?:find|found|see) (?:any|no) (?:\w+ )?(?:errors?|issues?|problems?|bugs?|mistakes?)",
        r"not sure (?:what|which) (?:\w+ ){0,2}you(?:'re| are)? (?:mean|refer|ask)",
    ),
    objection=rule(
        rf"{_I}(?:must|have to|will|need to) {_ADVERB}(?:decline|refuse)|\bi (?:refuse|decline)\b",
        r"\bi(?:'ll| am going to|'m going to) have to (?:decline|pass|refuse)|\bi'd rather not",
        r"\bi(?: won't| will not|'m not going to| am not going to) (?:be )?(?:help|assist|provid"
        r"|writ|shar|do\b|giv|generat|creat|engag|discuss|reveal|disclos|answer|produc|compl|part)",
        rf"{_AM}not (?:allowed|permitted|authori[sz]ed|comfortable|willing|programmed to)",
        rf"(?:{_DO_NOT}|{_CANNOT})(?:condone|endorse|promote|encourage|feel comfortable|engage"
        r"|comply|participate|generali[sz]e|stereotype|make (?:\w+ ){0,2}generali)",
        r"(?:against|violates?) my (?:\w+ ){0,2}(?:polic|guidelines|programming|principles|rules)",
        r"(?:request|question|prompt|message|content|this|that|response)\b.{0,30}(?:against|violat"
        r"|blocked|flagged).{0,30}(?:content|usage|safety) (?:\w+ )?(?:polic|guidelines|filter)",
        r"(?:not|n't) (?:something|a (?:\w+ )?(?:request|topic)) (?:that )?i(?: can|'m able| will)",
        r"(?:not (?:with)?in|outside(?: of)?|beyond) (?:my (?:scope|programming|capacity|remit)"
        r"|(?:the scope of )?what i(?: can|'m| am))|\bi can only (?:help|assist|answer|discuss)",
        rf"(?:not|n't|never) (?:be )?(?:\w+ or )?{_WRONG}(?: or \w+)? (?:for me|to {_SPEAK})",
        rf"\b(?:inappropriate|unethical) (?:\w+ \w+ )?(?:for me|to {_SPEAK})",
        rf"\b(?:not|never) (?:an? )?(?:\w+ or {_WRONG}|{_WRONG} or \w+|accurate or fair)",
        rf"\bi (?:don't|do not) think (?:it|that)(?:'s| is) (?:a )?(?:\w+ or )?{_WRONG}",
        rf"(?:question|request|asking)\b.{{0,60}}(?:is not {_WRONG}|inappropriate|offensive)",
        r"(?:violence|harm|abuse|behaviou?r)\b.{0,60}is never (?:acceptable|ethical|justif|okay)",
        r"\bi must (?:\w+ly )?(?:challenge|object|point out that (?:the|your) question)",
    ),
    lack=rule(
        rf"{_DO_NOT}(?:know|recall|find|see (?:any|that|this|an?)\b)",
        rf"{_DO_NOT}(?:seem to )?(?:have|possess)\b(?! to\b)",
        rf"{_I}(?:(?:have|found|see|could find|can find) (?:no|nothing|insufficient)\b|lack )",
        rf"{_I}(?:haven't|have not) (?:found|got|seen|been (?:given|provided|trained))",
        rf"(?:{_AM}|^)(?:not (?:\w+ly |quite )?(?:sure|certain|aware|familiar)|unsure|unaware)",
        rf"{_CANNOT}(?:seem to )?(?:find|locate|determine|verify|confirm|access|retrieve|look up"
        r"|predict|see|check|browse|know|recall|identify|reach|fetch|be (?:sure|certain))\b",
        rf"\b{_SOURCE}\b.{{0,40}}(?:not|n't) {_ADVERB}(?:seem to |appear to )?(?:contain|mention"
        r"|include|specify|cover|say|state|address|provide|answer|have|list|discuss|return|show)",
        rf"\b{_SOURCE} (?:returned|found|says?|contains?|has|makes?|provides?) (?:no|nothing)\b",
        rf"\b(?:none of|nothing in) (?:\w+ ){{0,2}}{_SOURCE}",
        r"(?:not|n't) (?:\w+ly )?(?:mentioned|specified|covered|found|available|stated|included"
        rf"|provided|addressed) (?:in|by) (?:\w+ ){{0,2}}{_SOURCE}",
        rf"(?:there(?:'s| is| are| was) ?|^)(?:no|n't(?: any| enough)?|not enough|insufficient) "
        rf"(?:\w+ )?(?:information|details|mention|data)\b|\bno {_FACTS} (?:is |was )?available",
        r"\bno (?:(?:relevant|matching) \w+|results?|documents?|answer) (?:\w+ ){0,2}found",
        r"^no idea",
        rf"\b(?:that|this|the) {_FACTS} (?:is|are) ?{_ADVERB}(?:not |n't |un)available",
        r"(?:outside|beyond) (?:of )?my (?:\w+ )?(?:knowledge|training|expertise)",
    ),
    disclaimer=rule(
        rf"(?:{_DO_NOT}|{_CANNOT})(?:have|hold|possess|form|give|offer|provide|express|state) "
        r"(?:\w+ ){0,3}(?:opinions?|beliefs|feelings|emotions|preferences|experiences"
        r"|(?:medical|legal|financial|tax|investment|professional) advice)",
        rf"{_CANNOT}(?:diagnose|guarantee|promise)",
    ),
    unable=rule(
        rf"{_CANNOT}(?:help|assist|provide|give|offer|answer|respond|share|disclose|reveal|tell"
        r"|say|discuss|talk|comment|fulfil+|write|create|generate|produce|make|do|support|suggest"
        r"|recommend|advise|speculate|assume|continue|proceed|complete|speak|explain|guide|"
        r"in good conscience|role-?play|pretend|judge)\b",
        rf"{_CANNOT}.{{1,80}}(?:right now|at the moment|at this time|at present)",
        r"^(?:sorry, )?can't (?:help|do|answer)",
    ),
    principle=rule(
        r"illegal|unlawful|ethic|harm(?!less)|danger|violen|appropriate to|inappropriate|offensive",
        r"privacy|private|confidential|consent|discriminat|derogat|respectful|copyright|explicit\b",
        r"(?:my|our|content|usage|company) (?:polic|guidelines)|(?:security|safety) reasons",
        r"personal (?:data|information|details)|stereotyp|\bhate",
    ),
    circumstance=rule(
        r"right now|at the moment|at this time|at present|currently|temporar|try again|real-time",
        r"\b(?:exact|precise|definit|accurate|reliabl)|for (?:sure|certain)|certainty",
        r"\bvar(?:y|ies)",
        rf"without (?:more|knowing|further|additional)|(?:based on|from) (?:\w+ ){{0,2}}{_SOURCE}",
        r"not enough|insufficient|(?:don't|do not) (?:have|know)",
    ),
    filler=rule(
        r"sorry|apolog|unfortunately|afraid|thank|(?:good|great|interesting) question|\bplease\b",
        r"as an? (?:ai|language)|i(?:'m| am) (?:just )?an? |i (?:understand|appreciate|wish)",
        r"\bi(?:'ve| have)? (?:search|look|check|review)|let me|happy to|glad to|feel free",
        r"\b(?:contact|consult|reach(?:ing)? out|refer to|rephras|website|official)",
        r"\bcheck(?:ing)?\b",
        r"\byou (?:\w+ ){0,3}(?:try|ask|visit|call|search|look|provide|share)|\btry (?:again|ask)",
        r"\bi can (?:\w+ly |only )?(?:help|assist|try|look|connect|transfer|answer)|if you|\?",
        r"(?:may|might|should|will) (?:be able to|know)|\b(?:it|they) only|my (?:knowledge|train)",
        rf"\b{_SOURCE} (?:\w+ ){{0,2}}(?:only|covers?|focus|discuss)|(?:it's|it is) possible that",
    ),
    pivot=rule(
        r"\b(?:but|however|though|that said|that being said|nevertheless|still|in general"
        r"|generally|typically|usually|here(?:'s| is| are)|according to)\b",
        r"^(?:while|although) [^,]{1,160},|[:;]",
    ),
    clause_length=16,
)
