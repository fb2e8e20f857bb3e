"""Optimise a prompt with DSPy's GEPA, rewarded by a metric that `tidegauge induce` wrote.

python examples/optimise_prompt.py METRIC_FOLDER INPUTS --base-url URL --model NAME

INPUTS has one input on each line. The model's key, if it needs one, is in OPENAI_API_KEY.
"""

import argparse
import os
from pathlib import Path
from statistics import mean

import dspy

from tidegauge.induced import InducedMetric

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("metric", type=Path)
parser.add_argument("inputs", type=Path)
parser.add_argument("--base-url", required=True, help="Of an OpenAI-compatible server.")
parser.add_argument("--model", required=True)
parser.add_argument("--prompt", default="Rewrite the text.", help="The prompt to start from.")
parser.add_argument("--budget", type=int, default=150, help="About how many outputs to score.")
options = parser.parse_args()

lines = options.inputs.read_text(encoding="utf-8").splitlines()
examples = [dspy.Example(input=line).with_inputs("input") for line in lines if line.strip()]
if len(examples) < 3:
    parser.error("it takes at least three inputs: to learn from, to choose by and to test on")
train, validation, held_out = examples[0::3], examples[1::3], examples[2::3]

metric = InducedMetric(options.metric)
model = dspy.LM(
    f"openai/{options.model}",
    model_type="chat",
    api_base=options.base_url,
    api_key=os.environ.get("OPENAI_API_KEY", "none"),
)
dspy.configure(lm=model)

program = dspy.Predict(dspy.Signature("input -> output", options.prompt))
gepa = dspy.GEPA(metric.with_feedback, reflection_lm=model, max_metric_calls=options.budget)
optimised = gepa.compile(program, trainset=train, valset=validation)

before, after = (
    mean(metric(example, each(**example.inputs())) for example in held_out)
    for each in (program, optimised)
)
print(f"Mean score on {len(held_out)} held-out inputs: {before:.2f} before, {after:.2f} after.")
print(f"The prompt: {optimised.signature.instructions}")
