name: Research questions
description: Gives each question to a researcher of its own, and writes one report with a summary.
inputs:
  questions: { type: array, items: { type: string }, minItems: 1, description: What to find out }
  save_as: { type: string, default: report.md, description: The Markdown file to write }
defaults: { timeout: 20m }
budget: { tokens: 5000000 }
steps:
  - id: research
    kind: each
    items: input.questions
    concurrency: 4
    do:
      kind: agent
      text: |
        Research the question below. Name your sources, say what you could not confirm, and change no file.

        {item}
  - id: summary
    kind: agent
    tools: []
    text: |
      Sum up these findings in one paragraph, and say where they disagree.
      {% for row in up.research.rows %}

      {row.item}
      {row.output}
      {% endfor %}
  - id: save
    kind: write
    path: "{input.save_as}"
    text: |
      # Report

      {up.summary.output}
      {% for row in up.research.rows %}

      ## {row.item}

      {row.output}
      {% endfor %}
