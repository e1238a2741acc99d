# What is refused before an eval starts.
no_grading = give `--expect`, `--judge` or both
no_column = no case has the input `{$name}`; they have {$known}
key_twice = `{$key}` is varied twice; give all its values at once
value_twice = `{$key}` has the value `{$value}` twice; `--repeat` runs a variant several times
variant_count = each key needs a value, and there may be {$limit} variants in all
no_model_step = the flow has no step that asks a model, and no input `model`
no_input = the flow has no input `{$key}`; vary `model` or one of {$known}
given_and_varied = `{$key}` is both a column and varied; remove the column
no_cases = {$table} has no cases.
repeat_count = `--repeat` must be from 1 to {$limit}.
too_many_runs = {$cases} cases in {$variants} variants with {$repeat} repeats are more than the {$limit} runs that an eval may have.
not_a_rate = write a rate such as 90% or 0.9
no_eval = There is no eval `{$id}`.

# The report.
split = better on {$better} {$better ->
    [one] case
   *[other] cases
  } and worse on {$worse} ({$chance})
no_difference = {$name} did the same as {$other} on every case.
is_better = {$name} is better than {$other}: {$split}.
is_worse = {$name} is worse than {$other}: {$split}.
may_be_chance = The difference between {$name} and {$other} is too small to tell from chance: {$name} is {$split}.
started = Eval {$id}: {$count} {$count ->
    [one] run
   *[other] runs
  }
heads = VARIANT, PASSED, RATE, 95% INTERVAL, COST/RUN, TOKENS/RUN, TIME/RUN, NOT PASSED
grade = {$grade ->
    [passed] passed
    [wrong] wrong answer
    [failed] run failed
    [raised] expression error
    [unjudged] no verdict
   *[other] unfinished
  }
counted = {$grade} {$count}
of_repeats = {$passed} of {$total} passed
paid = The flow was charged {$spent}.
hits = {$count} {$count ->
    [one] result
   *[other] results
  } came from the cache. The table counts each at what it first took.
judge_paid = The judge, {$model}, was charged {$spent}. The table leaves that out.
first_trouble = {$grade}, first in run {$run}: {$note}
differing = The variants differ on {$count} {$count ->
    [one] case
   *[other] cases
  }:
missed = {$count} {$count ->
    [one] case
   *[other] cases
  } did not pass:
more_cases = {"  "}and {$count} more, which the page shows under Flows › Evals
unfinished = {$count} {$count ->
    [one] run is
   *[other] runs are
  } unfinished; go on with `turnwise eval --resume {$id}`. {$why}
below = {$count} {$count ->
    [one] variant passes
   *[other] variants pass
  } less than {$least} of the time. `--min-pass` sets that mark.

# The help.
help = Run a flow on a table of cases, and compare variants of it
help_examples =
    Examples:
    {"  "}turnwise eval label.yaml --cases cases.csv --expect 'output.data.label == input.label'
    {"  "}turnwise eval answer.yaml --cases faq.xlsx --judge 'It agrees with: {"{"}input.answer{"}"}' --vary style=short,long
    {"  "}turnwise eval --resume EVAL --max-cost 5
help_cases = A CSV, TSV, xlsx or JSON Lines file. Each row is the inputs of a case
help_expect = An expression over `input` and `output` that is true for a right answer
help_judge = A statement about the output, which a model answers with YES or NO
help_judge_model = The judge's model [default: DSH's default]
help_vary = Values to compare, for an input or for `model`. Put one with a comma in double quotes
help_repeat = How often each case is run in each variant
help_min_pass = Exit with 1 unless every variant passes this share of its runs
help_no_cache = Reuse no earlier result
help_resume = Go on with an earlier eval's unfinished runs, and report it
help_json = Print a line of JSON for each variant
not_boolean = the expression must give true or false; compare its value with what you expect, as in `output.text == input.answer`
