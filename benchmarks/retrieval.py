"""How well a search of the cards finds the metrics that suit a task.

The labels are model-labelled, and were committed before any search was run on them.
"""

TASKS = {
    "Simplify a complex sentence, keeping its meaning": (
        "SARI FKGL sentence_length word_length word_length_change sentence_splitting compression"
        " retention"
    ),
    "Translate product manuals from English into Finnish": (
        "BLEU CHRF GLEU NIST METEOR TER CharCut"
    ),
    "Condense a news article into three sentences": (
        "ROUGE compression retention copying METEOR PseudoPARENT length"
    ),
    "Suggest a code completion that the programmer will accept": (
        "lines complete_ending length BLEU CHRF LevenshteinDistance LevenshteinRatio"
    ),
    "Answer employees' questions using only the policy documents that were found": (
        "support declines evidence_length ROUGE length"
    ),
    "Write an imaginative bedtime tale that does not bore the child": (
        "DistinctNGram SelfBLEU novelty repetition FKGL"
    ),
    "Describe a photograph in one line for blind users": "CIDEr METEOR BLEU ROUGE length",
    "Read the customer's name and invoice number off a scanned form": (
        "HammingDistance JaroSimilarity JaroWinklerSimilarity LevenshteinDistance"
        " LevenshteinRatio JaccardDistance"
    ),
    "Say the same thing in different words": "IBLEU copying novelty PseudoPARENT METEOR",
    "Fix the typos and grammar in a student's essay": (
        "GLEU LevenshteinDistance LevenshteinRatio TER CharCut retention UpdateROUGE"
    ),
    "Explain a lab result so that a patient with no medical training understands it": (
        "FKGL sentence_length word_length word_length_change support"
    ),
    "Chat with customers of an airline and resolve their requests": (
        "declines evidence_length support length DistinctNGram repetition"
    ),
}
