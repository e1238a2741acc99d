name: Transcribe a folder
description: Turns each recording into text on the workers of the queue gpu, and saves the text beside it. Needs no model.
inputs:
  files: { type: string, description: "A pattern for the recordings, such as talks/*.wav" }
  transcriber:
    type: array
    items: { type: string }
    minItems: 1
    description: A program that the workers have, and its arguments. It gets a recording's path last, and prints the text
steps:
  - { id: found, kind: read, glob: "{input.files}" }
  - id: transcribe
    kind: each
    items: up.found.files
    collect: settled
    do:
      - { id: recognise, kind: exec, runs_on: gpu, argv: ["{input.transcriber}", "{item}"], timeout: 2h, retry: 2 }
      - { id: save, kind: write, path: "{item}.txt", text: "{up.recognise.output}\n" }
  - id: report
    kind: transform
    template: "Transcribed {{ up.transcribe.results | select | list | length }} of {{ up.found.files | length }} recordings."
