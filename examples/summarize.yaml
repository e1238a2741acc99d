name: Summarize
description: Sums up a text in one model call.
inputs:
  text: { type: string, description: What to sum up }
  language: { type: string, default: the text's own language, description: The language of the summary }
steps:
  - id: write
    kind: agent
    tools: []
    text: |
      Sum up the text below in five points at most, in {input.language}.

      {input.text}
  - { id: result, kind: transform, mappings: { summary: up.write.output } }
